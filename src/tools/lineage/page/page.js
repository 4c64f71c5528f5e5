// Drawing the graph, and answering the mouse and the keys.

const byId = (id) => document.getElementById(id);
const data = JSON.parse(byId("data").textContent);
const graph = readGraph(data);
// A large project starts with only its tables, and shows only what a selection lights.
const isLarge = graph.cells.length > 600;
const MOST_DASHED_LINES = 1500;

const camera = { x: 0, y: 0, scale: 1 };
let lit = null;
let boxes = [];

const leastLevel = () => (byId("indirect").checked ? INDIRECT : DIRECT);
const isFocused = () => lit !== null && byId("focus").checked;

function boxOf(table) {
  if (!isFocused()) return { table, columns: isLarge ? [] : table.columns, more: 0, rank: 0 };
  const columns = table.columns.filter((cell) => table === lit.cell.table || lit.cells.has(cell));
  return { table, columns, more: table.columns.length - columns.length, rank: lit.tables.get(table) };
}

function drawCell(cell) {
  const button = cellButton(cell, cell.name);
  button.style.height = `${cell.isHead ? SIZE.head : SIZE.row}px`;
  button.classList.toggle("head", Boolean(cell.isHead));
  const level = lit?.cells.get(cell);
  if (level) button.classList.add(cell === lit.cell ? "selected" : level === DIRECT ? "direct" : "indirect");
  return button;
}

function drawBox({ table, columns, more, x, y, height }) {
  const box = element("div", lit?.tables.has(table) ? "box lit" : "box", ...[table.head, ...columns].map(drawCell));
  Object.assign(box.style, { left: `${x}px`, top: `${y}px`, width: `${SIZE.width}px`, height: `${height}px` });
  if (more > 0) {
    box.append(element("button", "more", `${more} more`));
    box.lastChild.dataset.cell = table.head.id;
    box.lastChild.style.height = `${SIZE.row}px`;
  }
  return box;
}

function drawLines(layer, lines, places) {
  for (const [name, level] of [["direct", DIRECT], ["indirect", INDIRECT]]) {
    const shown = lines.filter((line) => line.level === level && level >= leastLevel());
    byId(`${layer}-${name}`).setAttribute("d", shown.map((line) => curve(line, places)).join(""));
  }
}

const allLines = isLarge ? tableLines(graph.edges) : linesOf(new Map(graph.edges.map((edge) => [edge, edge.level])));

function draw() {
  const lines = isFocused() ? lit.lines : allLines;
  boxes = graph.tables.filter((table) => !isFocused() || lit.tables.has(table)).map(boxOf);
  layOut(boxes, lines);
  const places = placesOf(boxes);
  const drawn = document.createDocumentFragment();
  for (const box of boxes) drawn.append(drawBox(box));
  byId("boxes").replaceChildren(drawn);
  drawLines("plain", isFocused() ? [] : allLines, places);
  drawLines("lit", lit?.lines ?? [], places);
  byId("sheet").classList.toggle("selecting", lit !== null);
  byId("sheet").classList.toggle("crowded", lines.length > MOST_DASHED_LINES);
  return places;
}

function showPanel() {
  const text = byId("search").value;
  const found = text ? searchResults(graph, text) : lit ? details(lit, data.kinds) : overview(graph, data.statements);
  byId("panel").replaceChildren(...found);
  byId("panel").scrollTop = 0;
}

function look(x, y, scale) {
  Object.assign(camera, { x, y, scale });
  byId("sheet").style.transform = `translate(${x}px, ${y}px) scale(${scale})`;
}

// Shows the whole sheet, or at the `least` scale as much of it as fits round `place`.
function frame(least = 0, place = { x: -Infinity, y: -Infinity }) {
  const MARGIN = 50;
  const most = (of) => boxes.reduce((found, box) => Math.max(found, of(box)), 0) + MARGIN;
  const [right, top, bottom] = [most((b) => b.x + SIZE.width), -most((b) => -b.y), most((b) => b.y + b.height)];
  const { clientWidth: width, clientHeight: height } = byId("view");
  const scale = Math.max(least, Math.min(1.15, width / (right + MARGIN), height / (bottom - top)));
  const offset = (wanted, start, end, room) => {
    const spare = Math.max(0, (end - start - room / scale) / 2);
    const middle = (start + end) / 2;
    return room / 2 - Math.min(Math.max(wanted, middle - spare), middle + spare) * scale;
  };
  look(offset(place.x + SIZE.width / 2, -MARGIN, right, width), offset(place.y, top, bottom, height), scale);
}

// The point (x, y) of the view stays where it is.
function zoom(factor, x = byId("view").clientWidth / 2, y = byId("view").clientHeight / 2) {
  const change = Math.min(factor, 3 / camera.scale);
  look(x - (x - camera.x) * change, y - (y - camera.y) * change, camera.scale * change);
}

// With `moves`, the view goes to the selection, at a scale that can be read.
function select(cell, moves) {
  const READABLE = 0.65;
  lit = cell && trace(cell, leastLevel());
  byId("search").value = "";
  const place = draw().get(cell);
  showPanel();
  if (moves) frame(READABLE, place);
}

let drag = null;

byId("view").addEventListener("pointerdown", (event) => {
  drag = { x: event.clientX - camera.x, y: event.clientY - camera.y, hasMoved: false };
});

addEventListener("pointermove", (event) => {
  if (drag === null || event.buttons !== 1) return;
  const [x, y] = [event.clientX - drag.x, event.clientY - drag.y];
  drag.hasMoved ||= Math.hypot(x - camera.x, y - camera.y) > 4;
  if (drag.hasMoved) look(x, y, camera.scale);
});

addEventListener("pointerup", () => setTimeout(() => (drag = null)));

byId("view").addEventListener("wheel", (event) => {
  event.preventDefault();
  const { left, top } = byId("view").getBoundingClientRect();
  if (event.ctrlKey || event.metaKey) zoom(Math.exp(-event.deltaY / 300), event.clientX - left, event.clientY - top);
  else look(camera.x - event.deltaX, camera.y - event.deltaY, camera.scale);
}, { passive: false });

addEventListener("click", (event) => {
  const button = event.target.closest("[data-cell]");
  if (button === null || drag?.hasMoved) return;
  const isInPanel = byId("panel").contains(button);
  select(graph.cells[button.dataset.cell], isInPanel || byId("focus").checked);
  byId("boxes").querySelector(".selected").focus({ preventScroll: true });
});

const clear = () => select(null, isFocused());
addEventListener("keydown", (event) => event.key === "Escape" && clear());
byId("clear").onclick = clear;
byId("fit").onclick = () => frame();
byId("in").onclick = () => zoom(1.3);
byId("out").onclick = () => zoom(1 / 1.3);
byId("indirect").onchange = () => select(lit && lit.cell, isFocused());
byId("focus").onchange = () => select(lit && lit.cell, true);
byId("search").oninput = showPanel;

byId("focus").checked = byId("focus").disabled = isLarge;
byId("size").textContent = `${graph.tables.length} tables, ${graph.cells.length - graph.tables.length} columns`;
select(null, true);
