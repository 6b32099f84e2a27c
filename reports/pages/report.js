'use strict';
// A browser takes long to lay out a long table, so it grows in steps.
const rowsAtFirst = 500;
let rowsShown = rowsAtFirst;
const results = data.results.map((each) => (Array.isArray(each) ? {...data.outlines[each[1]], id: each[0]} : each));
const presetOf = (result) => result.preset ?? data.shards[0]?.preset ?? '';
const presets = [...new Set(results.map(presetOf))];
const familyOf = (result) => result.id.split('/')[0];

function verdictOf(result) {
  if (result.required && result.verdict === 'skip') return 'unchecked';
  const warns = result.findings.some((finding) => finding.severity === 'warning');
  return warns && (result.verdict === 'pass' || result.verdict === 'skip') ? 'warn' : result.verdict;
}
const urgency = ['error', 'fail', 'unchecked', 'warn', 'skip', 'pass'];
for (const result of results) result.rank = urgency.indexOf(verdictOf(result));
const classOf = (result) => (verdictOf(result) === 'unchecked' ? 'error' : verdictOf(result));
const table = (head, rows) => fillTable(element('table'), head, rows);

function findingText({rule, file, line, message, cure, excuse}) {
  return `[${rule}${excuse === 'none' ? '' : `, ${excuse}`}] ${file ? `${file}${line ? `:${line}` : ''}: ` : ''}${message}${cure ? `\nfix: ${cure}` : ''}`;
}

const list = (lines) => element('ul', {}, ...lines.map((line) => element('li', {}, line)));
const openCard = (result) => byId('details').replaceChildren(card(result));
const linkTo = (result, text) => element('a', {href: '#details', onclick: () => openCard(result)}, text);

function stateTable(fields) {
  const isShown = (each) => each.field === 'frame' || (each.expected ? each.expected !== each.new : each.old !== each.new);
  return table(['Field', 'After the frame before', 'Expected', 'Found'], fields.filter(isShown).map((each) => [
    each.field, each.old, each.expected ?? '',
    each.first_wrong ? element('span', {className: 'fail'}, `${each.new}  ← first wrong field`) : each.new,
  ]));
}

function causeRow(cause, index) {
  const example = results[cause.example.index];
  const count = `${cause.results} ${cause.results === 1 ? 'result' : 'results'}`;
  return element('div', {className: 'cause'},
      element('h3', {className: cause.blocks ? 'fail' : 'warn'}, `${index + 1}. ${cause.summary} `,
          element('span', {className: 'faint'}, `${cause.rules.join(', ')}; ${count}${cause.blocks ? '' : '; it does not block'}`)),
      element('pre', {}, linkTo(example, example.id), `: ${cause.example.message}`),
      element('div', {}, cause.cure),
      element('pre', {className: 'faint'}, cause.example.replay));
}

function showOverview() {
  const causesLeftOut = data.cause_count - data.causes.length;
  const section = (title, parts) => parts.length > 0 ? [element('section', {className: 'card wide'}, element('h2', {}, title), ...parts)] : [];
  byId('overview').replaceChildren(
      ...section('Overview', data.overview.length > 0 ? [list(data.overview)] : []),
      ...section('Causes, the most harmful first', [...data.causes.map(causeRow), ...(causesLeftOut > 0 ? [`results.json has ${causesLeftOut} more.`] : [])]),
      ...section('What would unlock skipped scenarios', data.unlocks.length > 0 ? [list(data.unlocks)] : []));
}

function card(result) {
  /** @type {HTMLElement[]} */
  const parts = [element('h2', {}, element('span', {className: classOf(result)}, verdictOf(result)), ` ${result.id} `,
      element('span', {className: 'faint'}, presetOf(result)))];
  const section = (title, content) => parts.push(element('h3', {}, title), content);
  const texts = result.brief ?
      [...result.findings.map(({rule}) => `[${rule}]`), 'There are too many results to tell each here. results.json has this one in full.'] :
      [result.reason, ...result.findings.map(findingText)];
  for (const text of texts) if (text) parts.push(element('pre', {}, text));
  if (result.changes) section('What the scenario changed', list(result.changes));
  if (result.story) {
    section('Timeline', table(['Generation', 'Step', 'Outcome'], result.story.map(({generation, what, outcome, violation}) => [
      generation, what, element('span', {className: violation ? 'fail' : ''}, outcome + (violation ? '  ← first violation' : '')),
    ])));
  }
  if (result.state) section('The wrong state', stateTable(result.state));
  if (result.log) section('Log', element('pre', {}, result.log));
  if (result.replay) section('Replay', element('pre', {}, result.replay));
  return element('section', {className: 'card wide'}, ...parts);
}

function cell(result) {
  if (!result) return '';
  const word = {className: classOf(result), textContent: verdictOf(result)};
  if (!result.reason && !result.brief && result.findings.length === 0) return element('span', word);
  return element('a', {...word, href: '#details', onclick: () => openCard(result)});
}

// The worst come first.
function chosenResults() {
  const [verdict, family, rule] = ['verdict', 'family', 'rule'].map((id) => byId(id).value);
  const name = byId('name').value.toLowerCase();
  return results.filter((result) => (verdict === 'all' || verdict === urgency[result.rank]) &&
      (family === 'all' || family === familyOf(result)) &&
      (rule === 'all' || result.findings.some((finding) => finding.rule === rule)) &&
      result.id.toLowerCase().includes(name)).sort((one, other) => one.rank - other.rank);
}

function showGrid(chosen) {
  const ids = new Set(chosen.map((result) => result.id));
  const rows = new Map([...ids].slice(0, rowsShown).map((id) => [id, new Map()]));
  for (const result of results) rows.get(result.id)?.set(presetOf(result), result);
  fillTable(byId('grid'), ['', ...presets], [...rows].map(([id, row]) => [id, ...presets.map((preset) => cell(row.get(preset)))]));
  byId('shown').textContent = `${ids.size} results${ids.size > rows.size ? `, the first ${rows.size} shown` : ''}`;
  byId('more').hidden = ids.size === rows.size;
}

function show() {
  const chosen = chosenResults();
  rowsShown = rowsAtFirst;
  showGrid(chosen);
  byId('details').replaceChildren(...chosen.filter((result) => result.rank < 4).slice(0, 1).map(card));
}

function showMore() {
  rowsShown *= 2;
  showGrid(chosenResults());
}

const counts = urgency.map((verdict) => [verdict, results.filter((result) => urgency[result.rank] === verdict).length])
    .filter(([, count]) => count > 0);
byId('title').textContent = `Swapgate on ${data.subject}`;
byId('summary').textContent = counts.map(([verdict, count]) => `${count} ${verdict}`).join(', ') || 'Nothing was checked';
fillChoices(byId('verdict'), ['all', ...counts.map(([verdict]) => verdict)]);
fillChoices(byId('family'), ['all', ...new Set(results.map(familyOf))]);
fillChoices(byId('rule'), ['all', ...new Set(results.flatMap((result) => result.findings.map(({rule}) => rule)))]);
for (const id of ['verdict', 'family', 'rule', 'name']) byId(id).oninput = show;
byId('more').onclick = showMore;
showOverview();
show();
