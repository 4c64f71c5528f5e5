// The graph, and the ways through it.
//
// A cell is what the page shows as one line: a column, or a table's heading, which stands for its
// rows. A cell has a node for each time that a statement wrote it.

const INDIRECT = 1;
const DIRECT = 2;

function readGraph(data) {
  const tables = data.tables.map((given) => {
    const table = { ...given, statements: given.statements.map((id) => data.statements[id]) };
    const cell = (more) => ({ table, nodes: [], ...more });
    table.gap = data.statements[given.gap];
    table.head = cell({ name: given.name, latest: given.rows, dropped: given.dropped, isHead: true });
    table.columns = given.columns.map(([name, type, latest, dropped]) => cell({ name, type, latest, dropped }));
    return table;
  });
  const nodes = [];
  for (const given of data.nodes) {
    nodes.push(given && readNode(given, tables, nodes, data));
  }
  const cells = tables.flatMap((table) => [table.head, ...table.columns]);
  cells.forEach((cell, id) => Object.assign(cell, { id, latest: nodes[cell.latest] }));
  return { tables, cells, edges: nodes.flatMap((node) => node?.inputs ?? []) };
}

function readNode([table, column, isSource, ...inputs], tables, earlier, data) {
  const cell = column === null ? tables[table].head : tables[table].columns[column];
  const node = { cell, isSource, inputs: [], outputs: [] };
  for (let i = 0; i < inputs.length; i += 2) {
    const [from, bits] = [earlier[inputs[i]], inputs[i + 1]];
    const isDirect = !from.cell.isHead && bits & (data.direct | data.kept);
    const edge = { from, to: node, bits, level: isDirect ? DIRECT : INDIRECT };
    node.inputs.push(edge);
    from.outputs.push(edge);
  }
  // Rows that no column chooses are not worth a line of their own.
  node.isChosen = !cell.isHead || node.inputs.some((edge) => edge.from.isChosen);
  cell.nodes.push(node);
  return node;
}

function raise(levels, key, level) {
  const isHigher = level > (levels.get(key) ?? 0);
  if (isHigher) levels.set(key, level);
  return isHigher;
}

// The nodes and edges that can be reached, each as DIRECT if some way to it is direct throughout.
function walk(starts, edgesOf, end, least) {
  const nodes = new Map();
  const edges = new Map();
  const pending = [];
  const reach = (node, level) => level >= least && raise(nodes, node, level) && pending.push(node);
  for (const node of starts) reach(node, node.cell.isHead ? INDIRECT : DIRECT);
  while (pending.length > 0) {
    const node = pending.pop();
    for (const edge of node[edgesOf]) {
      const level = Math.min(nodes.get(node), edge.level);
      if (level >= least) raise(edges, edge, level);
      reach(edge[end], level);
    }
  }
  return { nodes, edges };
}

// One line for each pair of cells, from a map of edges to their levels.
function linesOf(edges) {
  const lines = new Map();
  const pair = (a, b) => `${a.id} ${b.id}`;
  const linked = new Set();
  for (const { from, to } of edges.keys()) {
    if (from.isChosen) linked.add(pair(from.cell.table.head, to.cell.table.head));
  }
  for (const [{ from, to }, level] of edges) {
    if (from.cell === to.cell) continue;
    if (!from.isChosen && linked.has(pair(from.cell.table.head, to.cell.table.head))) continue;
    const key = pair(from.cell, to.cell);
    if (level > (lines.get(key)?.level ?? 0)) lines.set(key, { from: from.cell, to: to.cell, level });
  }
  return [...lines.values()];
}

// All that is upstream and downstream of a column, or of every column if `cell` is a heading.
function trace(cell, least) {
  const { head, columns } = cell.table;
  const own = cell.isHead ? [head, ...columns] : [cell];
  const up = walk([head, ...own].map((start) => start.latest), "inputs", "from", least);
  const down = walk(own.flatMap((start) => start.nodes), "outputs", "to", least);
  const edges = new Map(up.edges);
  for (const [edge, level] of down.edges) raise(edges, edge, level);
  const lines = linesOf(edges);
  const cells = new Map([[cell, DIRECT]]);
  for (const { from, to, level } of lines) {
    raise(cells, from, level);
    raise(cells, to, level);
  }
  const tables = new Map();
  for (const [lit, level] of cells) raise(tables, lit.table, level);
  return { cell, cells, tables, lines, upstream: up.nodes, downstream: down.nodes };
}

// One line for each pair of tables.
function tableLines(edges) {
  const lines = new Map();
  for (const edge of edges) {
    const [from, to] = [edge.from.cell.table.head, edge.to.cell.table.head];
    if (from !== to) lines.set(`${from.id} ${to.id}`, { from, to, level: DIRECT });
  }
  return [...lines.values()];
}
