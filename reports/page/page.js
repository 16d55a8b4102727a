let data;
const byId = id => document.getElementById(id);
const text = number => data.texts[number];
const counted = (number, noun) => `${number.toLocaleString('en')} ${noun}${number === 1 ? '' : 's'}`;
const targetNamed = name => data.targets.find(each => each.name === name);
const isSilent = defect => data.statuses[defect.status][0].startsWith('wrong');
const isMissing = defect => data.statuses[defect.status][0] === 'unsupported';
const meanings = {
  'wrong-value': 'The engine returns wrong numbers, and reports no error.',
  'wrong-shape': 'The engine returns a tensor of another shape, and reports no error.',
  'wrong-type': 'The values are right, but come back in another type.',
  crash: 'The process dies.',
  timeout: 'No result comes within the time limit.',
  unstable: 'The case damages memory, or fails only at times or beside other cases.',
  'runtime-error': 'The engine refuses a valid model, although it has the op.',
  fallback: 'The result is right, but was not computed on this device.',
  unproved: 'The result is right, but nothing shows where it was computed.',
  'accepted-invalid': 'The shapes cannot be broadcast together, and the engine gives a result all the same.',
  unsupported: 'The engine lacks the op or the type.',
};

// The whole view lives in the address. Markdown ends a link early at some signs, so all of them are escaped.
function addressOf(view) {
  const escaped = value => encodeURIComponent(value).replace(/[!'()*~]|[._-]$/g, sign => `%${sign.charCodeAt(0).toString(16)}`).replace(/%2F/g, '/');
  return '#' + ['target', 'op', 'versus', 'matrix', 'defect', 'cell'].filter(key => view[key]).map(key => `${key}=${escaped(view[key])}`).join('&');
}

let view = {};
let complaints = [];

function complainOf(kind, name) {
  complaints.push(`This report has no ${kind} “${name}”.`);
  byId('message').textContent = `${complaints.join(' ')} The rest of the link is shown.`;
}

// The newest release of the engine with the most silent wrong answers.
function firstTarget() {
  const newest = data.targets.filter(each => (each.releases.at(-1) ?? each.name) === each.name);
  const harm = target => target.defects.filter(isSilent).length;
  return newest.reduce((worst, each) => harm(each) > harm(worst) ? each : worst, newest[0]);
}

function readAddress() {
  complaints = [];
  byId('message').textContent = '';
  view = Object.fromEntries(new URLSearchParams(location.hash.slice(1).replaceAll('+', '%2B')));
  const keepIf = (key, kind, isKnown) => {
    if (view[key] && !isKnown(view[key])) complainOf(kind, view[key]), delete view[key];
  };
  keepIf('target', 'target', targetNamed);
  view.target ??= firstTarget()?.name;
  keepIf('op', 'op', op => data.ops.includes(op));
  keepIf('versus', 'release to compare with called', name => name !== view.target && targetNamed(view.target)?.releases.includes(name));
  keepIf('defect', `defect of ${view.target} called`, id => sections().some(section => section.entries.some(entry => entry.key === id)));
}

function go(changes, focus) {
  history.pushState(null, '', addressOf({...view, cell: '', ...changes}));
  draw();
  byId(focus)?.focus({preventScroll: true});
}

// Each has a heading, a note, and entries of a target and one of its defects.
function sections() {
  const target = targetNamed(view.target), other = targetNamed(view.versus);
  const entries = (of, test) => (of?.defects ?? []).map((defect, number) => ({target: of, defect, number, key: text(defect.id) + (of === target ? '' : '.other')}))
    .filter(({defect}) => casesOf(defect) > 0 && test(defect));
  if (!other) {
    return [{heading: 'Defects', note: 'The worst first. A silent defect gives a wrong result and no error.', entries: entries(target, defect => !isMissing(defect))},
            {heading: 'Missing features', entries: entries(target, isMissing)}];
  }
  const [older, newer] = [target, other].sort((a, b) => target.releases.indexOf(a.name) - target.releases.indexOf(b.name));
  const fateIn = (release, defect) => defect.elsewhere[target.releases.indexOf(release.name)];
  const fates = (of, release, ...wanted) => entries(of, defect => wanted.includes(fateIn(release, defect)));
  return [
    {heading: 'New', note: `In ${newer.name}. Most of their cases pass in ${older.name}.`, entries: fates(newer, older, 'right')},
    {heading: 'Fixed', note: `In ${older.name}. Most of their cases pass in ${newer.name}.`, entries: fates(older, newer, 'right')},
    {heading: 'Still there', entries: entries(newer, defect => Number.isInteger(fateIn(older, defect)))},
    {heading: 'Failing otherwise than before', note: `In ${newer.name}. Their cases fail for another cause in ${older.name}.`, entries: fates(newer, older, 'other'), optional: true},
    {heading: 'Gone, but not fixed', note: `In ${older.name}. Their cases fail for another cause in ${newer.name}.`, entries: fates(older, newer, 'other'), optional: true},
    {heading: 'Not compared', note: 'The other release did not run their cases.', entries: [...fates(newer, older, 'unrun'), ...fates(older, newer, 'unrun')], optional: true},
  ];
}

const casesOf = defect => defect.ops.reduce((sum, [op, count]) => sum + (!view.op || data.ops[op] === view.op ? count : 0), 0);

function commandFor(target, id) {
  if (!target.runs) return [];
  const command = code(`bcast run --target ${target.name} --case ${id}${target.options}`);
  async function copy(event) {
    getSelection().selectAllChildren(command);
    const isCopied = await (navigator.clipboard?.writeText(command.textContent) ?? Promise.reject()).then(() => true, () => document.execCommand('copy'));
    event.target.textContent = isCopied ? 'Copied' : 'Selected; copy it by hand';
  }
  return [command, ' ', element('button', {type: 'button', class: 'copy', onclick: copy}, 'Copy command')];
}

function releasesOf({target, defect}) {
  const kindOf = fate => Number.isInteger(fate) ? 'Has it' : {right: 'Right', other: 'Fails otherwise', unrun: 'Not run'}[fate];
  const lists = new Map();
  target.releases.forEach((name, i) => lists.set(kindOf(defect.elsewhere[i]), [...lists.get(kindOf(defect.elsewhere[i])) ?? [], name.split('/')[0]]));
  return [...lists].map(([kind, names]) => `${kind}: ${names.join(', ')}.`);
}

function mapSection({target, defect, number}) {
  const cells = cellsOf(data.texts, target.maps[defect.map], number);
  if (cells.size === 0) return [];
  if (view.cell && !cells.has(view.cell)) complainOf('cell in this map called', view.cell), delete view.cell;
  const shown = element('p', {id: 'case', 'aria-live': 'polite'});
  function pick(key, byUser) {
    const cell = cells.get(key);
    const fate = cell.kind === 'other' ? `another defect: ${text(target.defects[cell.defect].title)}` : kinds[cell.kind][1];
    shown.replaceChildren(code(cell.id), `: ${fate}`, element('br'), ...commandFor(target, cell.id));
    if (byUser) history.replaceState(null, '', addressOf(Object.assign(view, {cell: key})));
  }
  const first = view.cell ?? [...cells.keys()].find(key => cells.get(key).kind === 'this');
  return [element('p', {}, 'Map of ', code(text(target.maps[defect.map][0])), ', where * is a shape. Choose a cell, by pointer or arrow keys.'), ...mapOf(cells, first, pick), shown];
}

function detailOf(entry) {
  const {target, defect} = entry;
  const item = (term, ...values) => values.length === 0 ? [] : [element('dt', {}, term), ...values.map(value => element('dd', {}, ...[value].flat()))];
  return element('div', {id: 'detail'},
    element('p', {}, meanings[data.statuses[defect.status][0]]),
    element('dl', {},
      ...item('Witness: the simplest case that shows it', ...(text(defect.witness) ? [code(text(defect.witness)), code(text(defect.detail)), commandFor(target, text(defect.witness))] : [])),
      ...item('Twins: cases that differ in one way, and are right', ...defect.twins.map(([id, difference]) => [code(text(id)), `, ${text(difference)}`])),
      ...item(defect.tested ? 'When' : 'When, by the results alone and untested', text(defect.when)),
      ...item('Releases', ...releasesOf(entry))),
    element('p', {class: 'note'}, 'A case is written op/type/a/b, with the shape of each operand. const: marks a constant, and a name such as conv: the node that computes the operand. An operand is stretched on an axis along which it is repeated.'),
    ...mapSection(entry));
}

// A group of buttons is one stop for the Tab key, and the arrow keys move within it.
function rove(rows) {
  const all = rows.flat().filter(Boolean);
  const only = chosen => all.forEach(button => { button.tabIndex = button === chosen ? 0 : -1; });
  only(all.find(button => button.matches('[aria-expanded=true], [aria-current=true]')) ?? all[0]);
  rows.forEach((row, i) => row.forEach((button, j) => button?.addEventListener('keydown', event => {
    const step = arrows[event.key];
    let next = {Home: all[0], End: all.at(-1)}[event.key];
    for (let [y, x] = [i, j]; step && !next && rows[y += step[0]] && (x += step[1]) in row;) next = rows[y][x];
    if (step || next) event.preventDefault();
    if (next) only(next), next.focus();
  })));
}

function entryOf(entry) {
  const {defect, key} = entry, isOpen = key === view.defect, id = `defect-${key}`;
  function toggle() {
    go({defect: isOpen ? '' : key}, id);
    byId(id).scrollIntoView({block: isOpen ? 'nearest' : 'start'});
  }
  return element('li', {}, element('button', {type: 'button', class: 'defect', id, 'aria-expanded': isOpen, onclick: toggle},
    element('span', {class: `badge ${data.statuses[defect.status][0]}`}, data.statuses[defect.status][1]),
    element('span', {class: 'title'}, text(defect.title)), element('span', {class: 'note'}, counted(casesOf(defect), 'case'))), isOpen ? detailOf(entry) : '');
}

function extentOf(target) {
  const cases = view.op ? target.ops[view.op]?.[2] ?? 0 : target.cases;
  const most = Math.max(...data.targets.map(each => view.op ? each.ops[view.op]?.[2] ?? 0 : each.cases));
  const isFew = cases * 5 < most || cases === 0;
  const warning = cases === 0 ? ' Nothing is known of it.' : ` That is few: another target ran ${most.toLocaleString('en')}, so a short list here does not mean fewer defects.`;
  return element('p', {class: isFew || target.partial ? 'warning' : 'note'}, `${target.name} ran ${counted(cases, 'case')}${view.op ? ` of ${view.op}` : ''}.`, isFew ? warning : '', target.partial ? ' The run did not finish.' : '');
}

function drawDefects() {
  const shown = sections().filter(section => section.entries.length > 0 || !section.optional);
  byId('defects').replaceChildren(
    element('h2', {id: 'heading', tabindex: -1}, view.op ? `${view.op} on ` : '', view.target, view.versus ? ` against ${view.versus}` : ''),
    ...[view.target, view.versus].filter(Boolean).map(name => extentOf(targetNamed(name))),
    view.versus ? element('p', {id: 'totals'}, shown.map(section => `${section.heading}: ${section.entries.length}.`).join(' ')) : '',
    element('p', {class: 'note'}, 'Choose a defect, by pointer or by arrow keys and Enter.'),
    ...shown.map(section => element('section', {}, element('h3', {}, `${section.heading} (${section.entries.length})`), element('p', {class: 'note'}, section.note ?? ''),
      element('ul', {class: 'defects'}, ...section.entries.map(entryOf)))));
  rove([...document.querySelectorAll('.defect')].map(button => [button]));
}

function drawChoices() {
  function menu(key, label, none, names, alsoChanges = () => ({})) {
    const onchange = event => go({[key]: event.target.value, defect: '', ...alsoChanges(event.target.value)}, key);
    const select = element('select', {id: key, onchange}, ...(none ? [element('option', {value: ''}, none)] : []), ...names.map(name => element('option', {}, name)));
    select.value = view[key] ?? '';
    return element('label', {}, `${label} `, select);
  }
  const others = targetNamed(view.target).releases.filter(name => name !== view.target);
  const keptComparison = name => ({versus: name !== view.versus && targetNamed(name).releases.includes(view.versus) ? view.versus : ''});
  byId('choices').replaceChildren(
    menu('target', 'Target', '', data.targets.map(each => each.name), keptComparison),
    menu('op', 'Op', 'all', data.ops.filter(op => op === view.op || data.targets.some(each => each.ops[op]))),
    others.length > 0 ? menu('versus', 'Compare with', 'no other release', others) : '');
}

function drawMatrix() {
  function buttonFor(target, op) {
    if (!target.ops[op]) return null;
    const [mark, isFew, cases] = target.ops[op], [symbol, meaning] = data.marks[mark];
    const title = `${op} on ${target.name}: ${meaning}; ${counted(cases, 'case')}${isFew ? ', which is few' : ''}`;
    function onclick() {
      go({target: target.name, op, versus: '', defect: '', matrix: ''}, 'heading');
      scrollTo(0, 0);
    }
    return element('button', {type: 'button', class: `mark-${mark}`, title, 'aria-label': title, 'aria-current': target.name === view.target && op === view.op, onclick}, symbol + (isFew ? data.few[0] : ''));
  }
  const ops = data.ops.filter(op => data.targets.some(target => target.ops[op]));
  const buttons = ops.map(op => data.targets.map(target => buttonFor(target, op)));
  byId('matrix').replaceChildren(
    element('thead', {}, element('tr', {}, element('td'), ...data.targets.map(each => element('th', {}, `${each.name}, ${counted(each.cases, 'case')}`)))),
    element('tbody', {}, ...ops.map((op, i) => element('tr', {}, element('th', {}, op), ...buttons[i].map(button => element('td', {}, button ?? '–'))))));
  rove(buttons);
  byId('overview').open = Boolean(view.matrix);
}

function draw() {
  readAddress();
  if (!view.target) return byId('defects').replaceChildren('No target ran any case.');
  drawChoices();
  drawMatrix();
  drawDefects();
}

function follow() {
  draw();
  if (view.defect && complaints.length === 0) byId(`defect-${view.defect}`).scrollIntoView(), byId(`defect-${view.defect}`).focus();
}

// A published page has its data compressed, as one string.
async function start() {
  data = JSON.parse(byId('data').textContent);
  if (typeof data === 'string') {
    const bytes = new Blob([Uint8Array.from(atob(data), letter => letter.charCodeAt(0))]);
    data = await new Response(bytes.stream().pipeThrough(new DecompressionStream('gzip'))).json();
  }
  byId('marks').append(...[...data.marks, data.few].map(([symbol, meaning], mark) => element('li', {}, element('span', {class: `mark-${mark}`}, symbol), ` ${meaning}`)));
  byId('overview').ontoggle = event => {
    if (Boolean(view.matrix) !== event.target.open) history.replaceState(null, '', addressOf(Object.assign(view, {matrix: event.target.open ? 'open' : ''})));
  };
  addEventListener('hashchange', follow);
  follow();
}
start();
