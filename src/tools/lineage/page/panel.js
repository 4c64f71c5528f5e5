// The side panel: search results, and what is known of the selected cell.
// Names reach the page only as text nodes, never as markup.

const LONGEST_LIST = 200;

function element(tag, className, ...children) {
  const made = document.createElement(tag);
  made.className = className;
  made.append(...children);
  return made;
}

// With escapes for what would break a line or not show.
function visible(name) {
  const escape = (c) => (c === "\n" ? "\\n" : `\\u${c.charCodeAt(0).toString(16).padStart(4, "0")}`);
  return name.replace(/[\p{Cc}\u2028\u2029\u202a-\u202e\u2066-\u2069]/gu, escape);
}

function fullName(cell) {
  return cell.isHead || cell.table.name === "" ? cell.name : `${cell.table.name}.${cell.name}`;
}

function noteOn(cell) {
  if (!cell.isHead) return cell.type;
  if (cell.table.gap) return "incomplete";
  return cell.dropped ? "dropped" : cell.table.kind;
}

// Clicking it selects the cell.
function cellButton(cell, text, note = noteOn(cell)) {
  const button = element("button", "", element("span", "name", visible(text)), element("small", "", note));
  button.classList.toggle("dropped", cell.dropped);
  button.classList.toggle("warning", Boolean(cell.isHead && cell.table.gap));
  button.dataset.cell = cell.id;
  button.title = fullName(cell);
  return button;
}

function section(title, items, show) {
  if (items.length === 0) return [];
  const rest = items.length - LONGEST_LIST;
  return [
    element("h3", "", `${title} (${items.length})`),
    ...items.slice(0, LONGEST_LIST).map(show),
    ...(rest > 0 ? [element("small", "", `and ${rest} more`)] : []),
  ];
}

function cellSection(title, cells) {
  return section(title, [...new Set(cells)].sort((a, b) => a.id - b.id), (cell) => cellButton(cell, fullName(cell)));
}

function inputSection(title, cell, kinds) {
  const inputs = new Map();
  for (const { from, bits } of cell.nodes.flatMap((node) => node.inputs)) {
    if (!from.cell.isHead) inputs.set(from.cell, inputs.get(from.cell) | bits);
  }
  const named = [...inputs].map(([from, bits]) => [from, kinds.filter((_, i) => bits & (1 << i)).join(", ")]);
  return section(title, named.filter(([, how]) => how), ([from, how]) => cellButton(from, fullName(from), how));
}

function statementLine({ action, place, gap }) {
  const text = `${action} at ${visible(place)}${gap ? ` is incomplete: ${gap}` : ""}`;
  return element("p", gap ? "warning" : "", text);
}

function details({ cell, upstream, downstream }, kinds) {
  const { table } = cell;
  const reached = (nodes, level) => [...nodes].filter(([, own]) => own === level).map(([node]) => node);
  const sources = (level) => reached(upstream, level).filter((node) => node.isSource).map((node) => node.cell);
  const readers = (level) =>
    reached(downstream, level).map((node) => node.cell).filter((own) => own !== cell && !(cell.isHead && own.table === table));
  return [
    element("h2", "", visible(fullName(cell))),
    element("small", "", noteOn(cell)),
    ...section("Not all known, because", table.gap ? [table.gap] : [], statementLine),
    ...section("Statements", table.statements, statementLine),
    ...(cell.isHead ? [] : inputSection("Inputs", cell, kinds)),
    ...inputSection("Rows depend on", table.head, kinds),
    ...cellSection("Sources", sources(DIRECT)),
    ...cellSection("Indirect sources", sources(INDIRECT)),
    ...cellSection("Flows into", readers(DIRECT)),
    ...cellSection("Bears on", readers(INDIRECT)),
  ];
}

function searchResults(graph, text) {
  const wanted = text.toLowerCase();
  const found = graph.cells.filter((cell) => fullName(cell).toLowerCase().includes(wanted));
  if (found.length === 0) return [element("p", "", "No table or column has such a name.")];
  return [
    ...cellSection("Tables", found.filter((cell) => cell.isHead)),
    ...cellSection("Columns", found.filter((cell) => !cell.isHead)),
  ];
}

function overview(graph, statements) {
  if (graph.tables.length === 0) return [element("p", "", "The project reads and makes no table.")];
  return [
    element("p", "", "Click a column or a table to light its way upstream and down."),
    ...section("Not all known", statements.filter((statement) => statement.gap), statementLine),
    ...cellSection("Tables", graph.tables.map((table) => table.head)),
  ];
}
