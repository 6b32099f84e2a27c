'use strict';
const colours = ['#2f6fde', '#8fb3f2', '#e08a1e', '#1f8f55', '#9343c9', '#667085'];
const charts = {};
const machine = () => data[byId('machine').value];
const newest = (name) => machine().rows[name]?.[machine().runs.length - 1] ?? null;
const shown = (value) => (value === null ? '' : value.toLocaleString('en', {maximumSignificantDigits: 3}));
const commitOf = (index) => machine().runs[index]?.[0].slice(0, 10) ?? '';
const logAxis = {
  type: 'logarithmic', title: {display: true, text: 'µs'}, ticks: {callback: shown, maxRotation: 0},
  afterBuildTicks(axis) {
    const round = axis.max / axis.min > 300 ? /^1e/ : /^[125]e/;
    axis.ticks = axis.ticks.filter(({value}) => axis.max / axis.min < 4 || round.test(value.toExponential()));
  },
};

function draw(id, type, chartData, options) {
  charts[id]?.destroy();
  charts[id] = new Chart(byId(id), {type, data: chartData, options: {animation: false, maintainAspectRatio: false, ...options}});
}

function drawTrend(name) {
  const {rows, regressions, runs} = machine();
  const points = (row) => rows[row].flatMap((y, x) => (y > 0 ? [{x, y}] : []));
  const names = ['swapgate/p50', 'swapgate/p99', 'baseline/p50', 'floor/p50', 'yardstick/p50', 'p50', 'p99']
      .filter((ending) => rows[`${name}/${ending}`]);
  /** @type {Record<string, any>[]} */
  const datasets = names.map((label, index) => ({
    label, data: points(`${name}/${label}`), borderColor: colours[index], backgroundColor: colours[index],
    borderWidth: 1.5, pointRadius: runs.length > 100 ? 0 : 2,
  }));
  const marked = new Set(regressions.filter(([, what]) => what === name || what === 'all').map(([index]) => index));
  datasets.unshift({
    label: 'regression', data: (datasets[0]?.data ?? []).filter(({x}) => marked.has(x)), showLine: false,
    pointStyle: 'triangle', pointRadius: 7, backgroundColor: '#d23f3f',
  });
  draw('trend', 'line', {datasets}, {
    parsing: false, interaction: {mode: 'nearest', intersect: false},
    plugins: {tooltip: {callbacks: {title: ([item]) => runs[item.parsed.x].join('  ')}}},
    scales: {x: {type: 'linear', min: 0, max: runs.length - 1, ticks: {precision: 0, callback: commitOf}}, y: logAxis},
  });
}

function drawSteps(name) {
  const start = name.replace(/^stall/, 'step');
  const labels = ['verify', 'rehearse', 'load', 'quiesce', 'checkpoint', 'migrate', 'stage', 'validate', 'retire', 'unload']
      .filter((step) => newest(`${start}/${step}/p50`) !== null);
  const datasets = ['p50', 'p99'].map((label, index) => ({
    label, data: labels.map((step) => newest(`${start}/${step}/${label}`)), backgroundColor: colours[index],
  }));
  draw('steps', 'bar', {labels, datasets}, {indexAxis: 'y', scales: {x: logAxis}});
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
  draw('sizes', 'line', {labels, datasets}, {scales: {y: logAxis}});
}

function showCase() {
  const name = byId('case').value;
  drawTrend(name);
  drawSteps(name);
}

function showMachine() {
  const {rows, units, runs, regressions} = machine();
  const medians = Object.keys(rows).filter((row) => row.endsWith('/p50') && !row.startsWith('step/')).map((row) => row.slice(0, -4));
  const cases = [...new Set(medians.map((row) => row.replace(/\/(swapgate|baseline|floor|yardstick)$/, '')))];
  fillChoices(byId('case'), cases.sort((one, other) => Number(other.startsWith('stall')) - Number(one.startsWith('stall'))));
  byId('summary').textContent = `${runs.length} runs, ${new Set(regressions.map(([index]) => index)).size} with a regression; ` +
      `the newest is ${commitOf(runs.length - 1)} at ${runs.at(-1)[1]}`;
  fillTable(byId('percentiles'), ['Row', 'p50', 'p99', 'Unit'],
      medians.map((row) => [row, shown(newest(`${row}/p50`)), shown(newest(`${row}/p99`)), units[`${row}/p50`]]));
  fillTable(byId('regressions'), ['Commit', 'Case', 'Ratio'], regressions.slice(-50).reverse()
      .map(([index, name, change]) => [commitOf(index), name, element('span', {className: 'fail'}, `+${Math.round(100 * change - 100)}%`)]));
  drawSizes();
  showCase();
}

fillChoices(byId('machine'), Object.keys(data));
byId('machine').onchange = showMachine;
byId('case').onchange = showCase;
showMachine();
