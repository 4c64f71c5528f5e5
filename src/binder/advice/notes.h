// What the SQL planner keeps beside a plan, for diagnostics and for tools.
#pragma once

#include <functional>
#include <optional>
#include <string>
#include <unordered_map>
#include <vector>

#include "binder/relation.h"
#include "common/collections.h"
#include "common/identifier.h"
#include "plan/plan_node.h"

namespace bowstring {

struct NameIndex;

// Columns that are near the place being planned, but out of its reach.
struct OutOfReach {
  enum class Why : uint8_t { kNotLateral, kOutsideJoin };

  Why why;
  // Called only to explain a failure.
  std::function<SQLSchema()> columns;
  // For kNotLateral: the subquery's opening bracket, if LATERAL may stand before it.
  Span bracket;
};

// How a relation of a FROM is written.
struct RelationNote {
  // Where it is named: its alias, or else all of it.
  Span place;
  // Its alias with any list of columns, or empty.
  Span alias;
  size_t listed_columns = 0;
  SQLSchema columns{};
  // Whether it has to be put in a query before it can have an alias.
  bool stands_for_query = false;
};

struct QueryNotes {
  // Null for SQL that is part of a DataFrame's step.
  std::shared_ptr<const std::string> source;
  std::unordered_map<uint64_t, std::shared_ptr<const RelationNote>> relations;
  std::unordered_map<CteId, PlanPtr> ctes;
  // Innermost last.
  std::vector<OutOfReach> out_of_reach;

  // Null, and empty, if it is not known.
  std::shared_ptr<const RelationNote> RelationOf(const SQLField& field) const {
    const auto found = relations.find(field.reach().relation);
    return found != relations.end() ? found->second : nullptr;
  }
  Span PlaceOf(const SQLField& field) const {
    const auto relation = RelationOf(field);
    return relation ? relation->place : Span();
  }
};

// A relation that could not be planned has just a column of this name. No name is blamed for being
// missing from it.
inline constexpr std::string_view kUnknownColumns{"\0?", 2};
std::shared_ptr<arrow::Schema> UnknownColumns();

// What planning a statement found out about its names. With one, planning goes on after a fault:
// the faulty expression becomes NULL, and the faulty table one of kUnknownColumns.
struct NameTrace {
  // A reference to a column without its qualifier.
  struct BareName {
    Identifier name;
    // The shortest that keeps its meaning, if there is one.
    std::optional<std::string> qualifier;
    // Or else the subquery in FROM that it is a column of, if that has no alias.
    Span unnamed_table;
    Span place;
    bool is_outer = false;
    // Whether its query has another table that could come to have such a column.
    bool has_rivals = false;
    bool is_merged_key = false;
  };

  // A select item that is named by its own text.
  struct LabelledItem {
    Span span;
    std::string label;
  };

  // A `/` on integers that are not both constants.
  struct Division {
    Span span;
    // Where its left operand ends, but for any brackets.
    uint32_t left_end = 0;
    // The macro whose body has it, if `span` is a call of that.
    std::string macro{};
  };

  std::vector<Diagnostic> errors;
  std::vector<Division> divisions;
  std::vector<Diagnostic> warnings;
  std::vector<BareName> bare_names;
  std::vector<LabelledItem> labelled_items;
  // The columns of subqueries without an alias: each one's relation, and the subquery's place.
  std::unordered_map<ColumnId, std::pair<uint64_t, Span>> unnamed;
  // The NULLs that have stood in for faults so far. What fails around one is not reported.
  size_t stand_ins = 0;
  // Whether a table or a join has failed, so that a statement's shape is not known.
  bool has_unknown_table = false;
  bool has_failed_join = false;
  // The query of a view or those of a table macro, which the bound statement has only as syntax.
  std::vector<Relation> definitions;
  // For each PIVOT whose headings depend on the data: its groups, keys and aggregates.
  std::vector<Relation> open_pivots;
  // Null unless a tool has asked for one.
  NameIndex* index = nullptr;

  // For a failure of more than one expression, which an earlier fault may have caused.
  void Report(const Status& failure);
};

// In order of their place, and each once: an expression can be bound twice, as a named window's is.
void SortAndMerge(std::vector<Diagnostic>* found);

// What `find` gives for each of a list of names. A trace, which may be null, gets every failure.
template <typename Names, typename Find>
auto FindEach(const Names& names, NameTrace* trace, Find find) {
  using Found = std::decay_t<decltype(*find(names[0]))>;
  std::vector<Found> all;
  Status failure;
  for (const auto& name : names) {
    const Result<Found> found = find(name);
    if (found.ok()) all.push_back(*found);
    failure &= found.status();
    if (!found.ok() && trace == nullptr) break;
    if (!found.ok()) trace->Report(found.status());
  }
  return failure.ok() ? Result<std::vector<Found>>(std::move(all)) : failure;
}

}  // namespace bowstring
