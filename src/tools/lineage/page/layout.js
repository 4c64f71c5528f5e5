// Where the boxes go: in layers from left to right, each box near those that it is linked to.

const SIZE = { width: 220, head: 32, row: 22, across: 120, down: 22 };

// Each box after those that it reads. In a cycle, the one that is met first goes last.
function inOrder(boxes) {
  const ordered = [];
  const seen = new Set();
  for (const start of boxes) {
    const pending = [[start, false]];
    while (pending.length > 0) {
      const [box, isDone] = pending.pop();
      if (isDone) ordered.push(box);
      if (isDone || seen.has(box)) continue;
      seen.add(box);
      pending.push([box, true]);
      for (const input of box.inputs) pending.push([input, false]);
    }
  }
  return ordered;
}

function layersOf(boxes) {
  const ordered = inOrder(boxes);
  for (const box of ordered) {
    box.layer = [...box.inputs].reduce((most, input) => Math.max(most, (input.layer ?? -1) + 1), 0);
  }
  // A source stands just before its first reader.
  for (const box of boxes.filter((own) => own.inputs.size === 0 && own.outputs.size > 0)) {
    box.layer = [...box.outputs].reduce((least, output) => Math.min(least, output.layer - 1), Infinity);
  }
  const layers = [];
  for (const box of boxes) (layers[box.layer] ??= []).push(box);
  return layers.filter(Boolean);
}

function stack(layer, isCentered) {
  let y = 0;
  for (const box of layer) {
    box.y = y;
    y += box.height + SIZE.down;
  }
  for (const box of isCentered ? layer : []) box.y -= y / 2;
}

// The barycenter heuristic: a layer is sorted by the mean height of each box's neighbours.
function sortLayer(layer, side, isCentered) {
  const middle = (box) => box.y + box.height / 2;
  for (const box of layer) {
    const near = box[side].size > 0 ? [...box[side]] : [box];
    box.wanted = near.reduce((sum, other) => sum + middle(other), 0) / near.length;
  }
  layer.sort((a, b) => b.rank - a.rank || a.wanted - b.wanted);
  stack(layer, isCentered);
}

// Gives each box its `x`, `y` and `height`. Boxes of a higher `rank` go to the top.
function layOut(boxes, lines) {
  const boxOf = new Map(boxes.map((box) => [box.table, box]));
  for (const box of boxes) {
    const rows = box.columns.length + (box.more > 0 ? 1 : 0);
    Object.assign(box, { height: SIZE.head + rows * SIZE.row, inputs: new Set(), outputs: new Set() });
  }
  for (const { from, to } of lines.filter((line) => line.from.table !== line.to.table)) {
    boxOf.get(from.table).outputs.add(boxOf.get(to.table));
    boxOf.get(to.table).inputs.add(boxOf.get(from.table));
  }
  const layers = layersOf(boxes);
  const isCentered = boxes.every((box) => box.rank === boxes[0].rank);
  layers.forEach((layer, i) => {
    for (const box of layer) box.x = i * (SIZE.width + SIZE.across);
    stack(layer, isCentered);
  });
  for (let pass = 0; pass < 2; ++pass) {
    for (const layer of layers.toReversed()) sortLayer(layer, "outputs", isCentered);
    for (const layer of layers) sortLayer(layer, "inputs", isCentered);
  }
}

// The left end of each cell that is shown.
function placesOf(boxes) {
  const places = new Map();
  for (const { table, columns, x, y } of boxes) {
    places.set(table.head, { x, y: y + SIZE.head / 2 });
    columns.forEach((cell, i) => places.set(cell, { x, y: y + SIZE.head + (i + 0.5) * SIZE.row }));
  }
  return places;
}

// A line within one table is a loop on its right.
function curve({ from, to }, places) {
  const [a, b] = [places.get(from), places.get(to)];
  const start = a.x + SIZE.width;
  if (from.table === to.table) return `M${start} ${a.y}C${start + 45} ${a.y} ${start + 45} ${b.y} ${start} ${b.y}`;
  const bend = Math.max(SIZE.across, b.x - start) / 2;
  return `M${start} ${a.y}C${start + bend} ${a.y} ${b.x - bend} ${b.y} ${b.x} ${b.y}`;
}
