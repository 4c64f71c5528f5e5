// The lineage of a project.
//
// Statements change tables, so a column has a node for each time that it is written, as a variable
// has in SSA form. What was copied from a column is thus not affected by a later change to it.
#pragma once

#include <cstdint>
#include <limits>
#include <string>
#include <string_view>
#include <vector>

#include "bowstring/diagnostic.h"
#include "bowstring/lineage.h"
#include "plan/influence.h"
#include "tools/source_file.h"

namespace bowstring::lineage {

// A position in one of the graph's lists.
using Id = uint32_t;
inline constexpr Id kNone = std::numeric_limits<Id>::max();
// In the place of a column: which rows a dataset has, and their order.
inline constexpr Id kRows = kNone - 1;

// Beside the influences: the input is what the same column held before.
inline constexpr Influences kKept = kAnyInfluence + 1;

struct Input {
  Id node;
  Influences kinds;
};

struct Node {
  Id dataset;
  Id column;
  // kNone if no statement of the project wrote it.
  Id statement = kNone;
  // Earlier nodes, ascending.
  std::vector<Input> inputs{};
  // Whether it has values of its own, beside any that its inputs give it.
  bool is_source = false;
  // Whether a query has filled it.
  bool is_made = false;
  // The first statement, here or upstream, whose lineage is not all known.
  Id gap = kNone;
  // Whether a node of another dataset has it as an input.
  bool is_read_elsewhere = false;
};

struct Column {
  std::string name;
  std::string type;
  // The latest.
  Id node = kNone;
  bool is_dropped = false;
};

// A table, a view, a file or the result of a query. Names are those that hold at the end.
struct Dataset {
  enum class Kind : uint8_t { kTable, kView, kFile, kQuery };

  Kind kind;
  // As in SourceColumn.
  std::string name;
  // For one file, folder or glob: its absolute path or its URL, without secrets.
  std::string path{};
  std::vector<Column> columns{};
  // The latest node of its rows.
  Id rows = kNone;
  // Those that create or change it.
  std::vector<Id> statements{};
  // Or replaced. Another dataset may have its name.
  bool is_dropped = false;

  std::string_view kind_name() const;
};

struct Statement {
  // Such as "create" or "insert".
  std::string_view action;
  std::string file;
  uint32_t line = 0;
  TextPtr text;
  Span span;
  // Why its lineage is not all known, or empty.
  std::string_view gap;

  // `file:line`, or `line 3` for a text that is in no file.
  std::string place() const;
};

struct Graph {
  std::vector<Dataset> datasets;
  std::vector<Node> nodes;
  std::vector<Statement> statements;

  // Whether its column, or its rows, are as the node has them.
  bool IsLatest(Id node) const;
  SourceColumn NameOf(const Node& node) const;
  // As in Node, for its rows and the columns that it has at the end.
  Id GapOf(const Dataset& dataset) const;

  // Whether each node counts. A view is traced anew whenever its tables have changed, and what it
  // was before counts only if something has read it.
  std::vector<bool> NodesInUse() const;
};

// What the statements put into a column or into the rows, with the nodes of one column as one.
struct Edge {
  Id dataset;
  Id column;
  Id statement;
  Influences kinds;
};

struct DatasetInputs {
  // By the dataset's columns.
  std::vector<std::vector<Edge>> columns;
  std::vector<Edge> rows;
  // The datasets that are read at all, as by count(*). Ascending.
  std::vector<Id> reads;
};

// By the graph's datasets. Each edge is from a column, and each list is sorted.
std::vector<DatasetInputs> InputsByDataset(const Graph& graph);

// The names of the influences.
std::vector<std::string> KindNames(Influences kinds);

}  // namespace bowstring::lineage
