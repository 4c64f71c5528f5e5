// Choosing names for relations and columns, so that each reference reaches what it should.
#pragma once

#include <deque>
#include <string>
#include <unordered_map>
#include <unordered_set>
#include <vector>

#include "common/identifier.h"
#include "sql/printer/block.h"

namespace bowstring::printer {

// Case-folded.
using NameSet = std::unordered_set<std::string>;

// `wish`, or the first of wish_2, wish_3, ... that is not taken.
std::string FreeName(const std::string& wish, const NameSet& taken);

// The scopes that are open while a query is written.
class Names {
 public:
  struct Relation {
    std::string name;
    // Whether references are qualified by it.
    bool is_used = false;
    size_t scope = 0;
  };

  // Opens a block's scope, and names its sources.
  void Enter(const QueryBlock& block);
  void Leave() { scopes_.pop_back(); }
  const Relation& RelationOf(const Source& source) const { return scopes_.back().at(&source); }

  // A name for each field that can be referred to: not empty, and not another's.
  std::vector<std::string> ColumnNames(const std::vector<SQLField>& fields) const;
  void Define(const Source& source, const std::vector<std::string>& names);

  // Runs `write`, in which nothing hides the relations of these columns.
  template <typename Write>
  auto Keeping(const ColumnSet& columns, Write write) {
    const NameSet before = kept_;
    Keep(columns);
    auto text = write();
    kept_ = before;
    return text;
  }

  // Bare if the column is of the only source of the innermost scope.
  Name NameOf(ColumnId id, bool must_qualify = false);
  const std::string& OwnName(ColumnId id) const { return columns_.at(id).name; }
  bool HasRelationNamed(const std::string& name) const;

 private:
  struct Column {
    Relation* relation;
    std::string name;
  };

  void Keep(const ColumnSet& columns);

  std::deque<std::unordered_map<const Source*, Relation>> scopes_;
  std::unordered_map<ColumnId, Column> columns_;
  NameSet kept_;
};

}  // namespace bowstring::printer
