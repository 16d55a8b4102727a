// Text only ever enters the page as text nodes.
function element(tag, properties = {}, ...children) {
  const made = document.createElement(tag);
  for (const [name, value] of Object.entries(properties)) {
    if (name.startsWith('on')) made[name] = value;
    else if (value !== undefined) made.setAttribute(name, value);
  }
  made.append(...children);
  return made;
}
const code = text => element('code', {}, text);
const arrows = {ArrowUp: [-1, 0], ArrowDown: [1, 0], ArrowLeft: [0, -1], ArrowRight: [0, 1]};

const stretchOf = (shape = 'none') => shape.replace(/\d+/g, extent => extent < 2 ? extent : 'n');
const rankOf = stretch => /^[n01](x|$)/.test(stretch) ? stretch.split('x').length : 0;
const kinds = {this: ['×', 'this defect'], other: ['o', 'another defect'], pass: ['·', 'right']};

// Shapes that are 1 on the same axes share a cell, which shows this defect if any of its cases has it.
function cellsOf(texts, map, own) {
  const [pattern, layout, runs] = map.map(number => texts[number]);
  const [steps, numbers] = [layout, runs].map(list => list.split(' ').map(Number));
  const order = Object.keys(kinds);
  const cells = new Map();
  for (let run = 0, index = 0, shapesNumber = 0; run + 1 < numbers.length; run += 2) {
    const defect = numbers[run], kind = defect === own ? 'this' : defect < 0 ? 'pass' : 'other';
    for (const end = index + numbers[run + 1]; index < end; ++index) {
      const shapes = texts[shapesNumber += steps[index]].split('/');
      const key = `${stretchOf(shapes[0])}.${stretchOf(shapes[1])}`;
      if (cells.has(key) && order.indexOf(cells.get(key).kind) <= order.indexOf(kind)) continue;
      cells.set(key, {kind, defect, id: pattern.replace(/\*/g, () => shapes.shift())});
    }
  }
  return cells;
}

// One stop for the Tab key. `pick` is told the key of each cell that is chosen.
function mapOf(cells, first, pick) {
  const axis = side => [...new Set([...cells.keys()].map(key => key.split('.')[side]))].sort((a, b) => rankOf(a) - rankOf(b) || (a < b ? -1 : 1));
  const [rows, columns] = [axis(0), axis(1)];
  const drawn = new Map();
  let at = first;
  function choose(key, byUser = true) {
    drawn.get(at).removeAttribute('aria-selected');
    drawn.get(at).classList.remove('chosen');
    drawn.get(at = key).classList.add('chosen');
    drawn.get(at).setAttribute('aria-selected', true);
    if (byUser) drawn.get(at).scrollIntoView({block: 'nearest', inline: 'nearest'});
    pick(key, byUser);
  }
  function cellAt(a, b) {
    const key = `${a}.${b}`, cell = cells.get(key);
    if (!cell) return element('td');
    drawn.set(key, element('td', {class: cell.kind, title: cell.id, onclick: () => choose(key)}, kinds[cell.kind][0]));
    return drawn.get(key);
  }
  function move(event) {
    const step = arrows[event.key];
    if (!step) return;
    event.preventDefault();
    let [i, j] = [rows.indexOf(at.split('.')[0]), columns.indexOf(at.split('.')[1])];
    while (rows[i += step[0]] && columns[j += step[1]]) {
      if (cells.has(`${rows[i]}.${columns[j]}`)) return choose(`${rows[i]}.${columns[j]}`);
    }
  }
  const table = element('table', {id: 'map', role: 'grid', tabindex: 0, class: columns.length <= 32 ? 'small' : '', 'aria-label': 'Map of shapes', onkeydown: move},
    element('thead', {}, element('tr', {}, ...['a \\ b', ...columns].map(name => element('th', {}, name)))),
    element('tbody', {}, ...rows.map((a, i) => element('tr', {class: i > 0 && rankOf(a) === rankOf(rows[i - 1]) ? '' : 'rank-row'},
      element('th', {}, a), ...columns.map(b => cellAt(a, b))))));
  choose(first, false);
  const legend = element('p', {class: 'legend'}, 'Rows are the shape of the first operand, a, and columns of the second, b. n is an extent above 1. A blank was not run.',
    ...Object.entries(kinds).flatMap(([kind, [glyph, words]]) => [element('span', {class: `key ${kind}`}, glyph), words]));
  return [legend, element('div', {class: 'scroller'}, table)];
}

