'use strict';
const colours = ['#2f6fde', '#8fb3f2', '#e08a1e', '#1f8f55', '#9343c9', '#667085'];
const charts = {};
const frameMicroseconds = 1e6 / 60;
const stepsInOrder = ['verify', 'rehearse', 'load', 'quiesce', 'checkpoint', 'migrate', 'stage', 'validate', 'retire', 'unload'];
const stepsBehindTheFrame = ['verify', 'rehearse', 'load', 'unload'];
const recentRuns = 200;

const machine = () => data.machines[byId('machine').value];
// A column ends with the last run that has the row.
const newest = (row) => machine().rows[row]?.at(-1) ?? null;
const medianRow = (name) => (machine().rows[`${name}/swapgate/p50`] ? `${name}/swapgate/p50` : `${name}/p50`);
const moduleOf = (name) => name.replace(/^[^/]+\//, '').replace(/\/unpaced$/, '');
const percent = (change) => `${change < 0 ? '' : '+'}${Math.round(100 * change)}%`;
const counted = (count, noun) => `${count} ${noun}${count === 1 ? '' : 's'}`;
const shown = (value) => (value === null ? '' : value.toLocaleString('en', {maximumSignificantDigits: 3}));
const commitOf = (index) => machine().runs[index]?.[0].slice(0, 10) ?? '';
const logAxis = {
  type: 'logarithmic', title: {display: true, text: 'µs'}, ticks: {callback: shown, maxRotation: 0},
  afterBuildTicks(axis) {
    const round = axis.max / axis.min > 300 ? /^1e/ : /^[125]e/;
    axis.ticks = axis.ticks.filter(({value}) => axis.max / axis.min < 4 || round.test(value.toExponential()));
  },
};

function inUnits(value, step, units) {
  const power = Math.min(Math.max(Math.floor(Math.log(value) / Math.log(step)), 0), units.length - 1);
  return `${shown(value / step ** power)} ${units[power]}`;
}
const asTime = (microseconds) => inUnits(microseconds, 1000, ['µs', 'ms', 's']);

// A chart with nothing to show takes no room.
function draw(id, type, chartData, options) {
  charts[id]?.destroy();
  delete charts[id];
  byId(id).closest('.card').hidden = chartData === null;
  if (chartData === null) return;
  charts[id] = new Chart(byId(id), {type, data: chartData, options: {animation: false, maintainAspectRatio: false, ...options}});
}

function showHeadlines(module) {
  const tiles = [];
  const add = (title, figure, ...notes) => tiles.push(element('section', {className: 'card'},
      element('div', {className: 'faint'}, title), element('div', {className: 'figure'}, figure), ...notes));
  // An unmodified engine is timed from outside, so its stall includes one usual frame.
  const usualFrame = newest(`frame-to-frame/${module}/p50`);
  const usualNote = usualFrame === null ? '' : `, with a usual frame's ${asTime(usualFrame)} counted in`;
  for (const [title, ending] of [['A reload holds the frame for', 'p50'], ['One reload in a hundred holds it for', 'p99']]) {
    const stall = newest(`stall/${module}/swapgate/${ending}`);
    if (stall === null) continue;
    const share = stall / frameMicroseconds;
    add(title, asTime(stall), element('meter', {value: share, low: 0.25, high: 0.75, optimum: 0}),
        `${shown(100 * share)}% of a frame at 60 Hz${usualNote}`);
  }
  const request = newest(`request-to-frame/${module}/p50`);
  if (request !== null) add('The new code runs after', asTime(request), `${shown(request / frameMicroseconds)} frames at 60 Hz`);
  const size = newest(`state-size/${module}`);
  if (size !== null) add('The state takes', inUnits(size, 1024, ['bytes', 'KiB', 'MiB', 'GiB']), 'as a checkpoint');
  byId('headlines').replaceChildren(...tiles);
}

// The gate judges a ratio, so the band follows the speed that the machine had in each run.
function allowanceOf(name, medians) {
  const judged = medians.filter(({x}) => machine().judged[name]?.[x]);
  const edge = (factorOf) => judged.map(({x, y}) => {
    const [change, failsAbove] = machine().judged[name][x];
    return {x, y: y / (1 + change) * factorOf(failsAbove)};
  });
  const look = {borderWidth: 0, pointRadius: 0, backgroundColor: '#1f8f5533'};
  return judged.length === 0 ? [] : [
    {label: 'allowance', data: edge((failsAbove) => 1 + failsAbove), fill: '+1', ...look},
    {label: 'usual', data: edge(() => 1), ...look},
  ];
}

function drawTrend(name) {
  const {rows, regressions, runs} = machine();
  const points = (row) => rows[row].flatMap((y, x) => (y > 0 ? [{x, y}] : []));
  const medians = points(medianRow(name)).slice(byId('span').value === 'all' ? 0 : -recentRuns);
  if (medians.length < 2) return draw('trend', 'line', null);
  const first = medians[0].x;
  const lines = ['swapgate/p50', 'p50', 'swapgate/p99', 'p99', 'baseline/p50', 'floor/p50', 'yardstick/p50']
      .filter((ending) => rows[`${name}/${ending}`]).map((label, index) => ({
        label, data: points(`${name}/${label}`).filter(({x}) => x >= first), hidden: index > 0,
        borderColor: colours[index], backgroundColor: colours[index], borderWidth: 1.5, pointRadius: medians.length > 100 ? 0 : 2,
      }));
  const begins = new Set(regressions.filter(([, , what]) => what === name || (what === 'all' && name.startsWith('stall/')))
      .map(([index]) => index));
  const marks = {
    label: 'a regression begins', data: medians.filter(({x}) => begins.has(x)), showLine: false,
    pointStyle: 'triangle', pointRadius: 8, backgroundColor: '#d23f3f', clip: false,
  };
  const band = allowanceOf(name, medians);
  byId('trend-note').textContent = band.length > 0 ? 'A run above the band fails the gate. The legend shows and hides rows.' :
      'The gate does not judge this case, or has fewer than five earlier runs of it.';
  return draw('trend', 'line', {datasets: [marks, ...lines, ...band]}, {
    parsing: false, interaction: {mode: 'nearest', intersect: false},
    plugins: {
      legend: {labels: {filter: ({text}) => text !== 'usual'}},
      tooltip: {callbacks: {title: ([item]) => runs[item.parsed.x].join('  ')}},
    },
    scales: {
      x: {type: 'linear', min: first, max: medians.at(-1).x, ticks: {precision: 0, callback: commitOf}},
      y: {title: logAxis.title, grace: '10%'},
    },
  });
}

function drawSteps(module) {
  const timeOf = (step) => newest(`step/${module}/${step}/p50`);
  const steps = stepsInOrder.filter((step) => timeOf(step) !== null);
  const datasets = [['holds the frame', false, colours[2]], ['runs behind it', true, colours[0]]]
      .map(([label, isBehind, backgroundColor]) => ({
        label, backgroundColor, grouped: false,
        data: steps.map((step) => (stepsBehindTheFrame.includes(step) === isBehind ? timeOf(step) : null)),
      }));
  const labels = steps.map((step) => `${step}, ${asTime(timeOf(step))}`);
  draw('steps', 'bar', steps.length > 0 ? {labels, datasets} : null, {indexAxis: 'y', scales: {x: logAxis, y: {ticks: {autoSkip: false}}}});
}

function drawSizes() {
  const series = new Map();
  const sizes = new Map();
  for (const row of Object.keys(machine().rows)) {
    const [, module, count, unit, who] = row.match(/^stall\/([^/]+)\/(\d+)([KM]iB)\/(\w+)\/p50$/) ?? [];
    if (!module) continue;
    const label = who === 'floor' ? who : `${who}, ${module}`;
    sizes.set(count + unit, Number(count) * (unit === 'MiB' ? 1024 : 1));
    series.set(label, {...series.get(label), [count + unit]: newest(row)});
  }
  const labels = [...sizes.keys()].sort((one, other) => sizes.get(one) - sizes.get(other));
  const datasets = [...series].sort().reverse().map(([label, values], index) => ({
    label, data: labels.map((size) => values[size]), borderColor: colours[index], backgroundColor: colours[index],
  }));
  draw('sizes', 'line', labels.length > 1 ? {labels, datasets} : null, {scales: {y: logAxis}});
}

function showCase() {
  const name = byId('case').value;
  showHeadlines(moduleOf(name));
  drawTrend(name);
  drawSteps(moduleOf(name));
}

function showRegressions() {
  const {regressions} = machine();
  byId('regressions').closest('.card').hidden = regressions.length === 0;
  fillTable(byId('regressions'), ['Began at', 'Last failed at', 'Case', 'Change'], regressions.slice(-20).reverse()
      .map(([first, last, name, change]) => [commitOf(first), commitOf(last), name, element('span', {className: 'fail'}, percent(change))]));
}

function showMachine() {
  const {rows, units, runs, regressions} = machine();
  const medians = Object.keys(rows).filter((row) => row.endsWith('/p50') && !row.startsWith('step/')).map((row) => row.slice(0, -4));
  const cases = [...new Set(medians.map((row) => row.replace(/\/(swapgate|baseline|floor|yardstick)$/, '')))]
      .filter((name) => rows[medianRow(name)]);
  fillChoices(byId('case'), cases.sort((one, other) => Number(other.startsWith('stall')) - Number(one.startsWith('stall'))));
  byId('span').parentElement.hidden = runs.length <= recentRuns;
  byId('summary').textContent = `${counted(runs.length, 'run')}, ${counted(new Set(regressions.map(([first]) => first)).size, 'regression')}; ` +
      `the newest is of the commit ${commitOf(runs.length - 1)}, at ${runs.at(-1)[1]}`;
  fillTable(byId('percentiles'), ['Row', 'p50', 'p99', 'Unit'],
      medians.map((row) => [row, shown(newest(`${row}/p50`)), shown(newest(`${row}/p99`)), units[`${row}/p50`]]));
  showRegressions();
  drawSizes();
  if (cases.length > 0) showCase();
}

fillChoices(byId('machine'), Object.keys(data.machines));
byId('machine').value = data.newest;
fillChoices(byId('span'), [`the last ${recentRuns}`, 'all']);
byId('span').onchange = showCase;
byId('machine').onchange = showMachine;
byId('case').onchange = showCase;
showMachine();
