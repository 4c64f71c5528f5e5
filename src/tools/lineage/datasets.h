// The datasets of a graph as they stand between two statements: their names and their columns.
#pragma once

#include <functional>
#include <memory>
#include <string>
#include <unordered_map>
#include <vector>

#include <arrow/type_fwd.h>

#include "bowstring/sql_schema.h"
#include "tools/lineage/graph.h"

namespace bowstring::lineage {

// The name that lineage gives a table of the session.
std::string NameOfTable(const Qualifier& table);
// And a field. `*` stands for columns that are not known.
std::string NameOfColumn(const arrow::Field& field);

class Datasets {
 public:
  const Graph& graph() const { return graph_; }
  const Dataset& operator[](Id dataset) const { return graph_.datasets[dataset]; }

  // Among those that are not dropped, or kNone.
  Id Find(const std::string& name) const;
  // Any that had the name counts as dropped. The new one has no columns and no node for its rows.
  Id Create(Dataset dataset);
  // If there is none, it is made as a source, with these columns.
  Id FindOrAddSource(Dataset dataset, const arrow::Schema& schema);
  void Rename(Id dataset, const std::string& name);
  void Drop(Id dataset);
  void DropIf(const std::function<bool(const std::string& name)>& matches);

  // Those that are not dropped, in order.
  const std::vector<Id>& ColumnsOf(Id dataset) const { return states_[dataset].columns; }
  // The one of this name, which is most likely at `position`, or kNone.
  Id FindColumn(Id dataset, const std::string& name, size_t position) const;
  // The same, but one that is missing is added as a source.
  Id FindOrAddColumn(Id dataset, const arrow::Field& field, size_t position);
  // Gives the dataset these columns. Each is one that it has, by `kept`, or else a new one that has
  // no node yet. The others are dropped.
  void SetColumns(Id dataset, const arrow::Schema& schema, const std::vector<Id>& kept = {});

  Id AddStatement(Statement statement, Id dataset);
  // It becomes the latest node of its column. Its inputs may be in any order, and repeat.
  Id Write(Node node);

  // A view must be traced again once something that it reads has been written.
  void NoteReader(Id dataset, Id view);
  bool IsStale(Id view) const { return states_[view].is_stale; }
  void MarkStale(Id view);
  void MarkFresh(Id view) { states_[view].is_stale = false; }

 private:
  struct State {
    std::vector<Id> columns;
    std::vector<Id> readers;
    bool is_stale = true;
  };

  Id AddColumn(Id dataset, const arrow::Field& field);
  void MarkReadersStale(Id dataset);

  Graph graph_;
  // By dataset.
  std::vector<State> states_;
  std::unordered_map<std::string, Id> by_name_;
};

}  // namespace bowstring::lineage
