// The steps that make relations. SQL and DataFrames both go through these, and make no nodes.
#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "binder/advice/join_keys.h"
#include "binder/binder.h"

namespace bowstring {

struct JoinSpec {
  JoinType type = JoinType::kInner;
  // With none of these three, every pair of rows matches.
  syntax::NodePtr on;
  Name using_columns;
  bool natural = false;
  ast::JoinText text{};
  ast::JoinPairing pairing = ast::JoinPairing::kAll;
  // For ASOF: how the last merged key compares, as `left op right`.
  CompareOp last_key = CompareOp::kGreaterEqual;
  // For ASOF: of equally near rows, take the last if it looks back and the first if ahead.
  bool follows_row_order = false;
};

// Runs a plan of one column, and gives its values. Gives nothing where no rows may be read.
using ValueFinder = std::function<Result<std::optional<std::vector<Value>>>(const PlanPtr&)>;

// A named query that is bound once and read through references.
struct Cte {
  CteId id;
  std::string name;
  // Null inside its own recursive definition.
  PlanPtr plan;
  std::vector<SQLField> fields;
};

// Inputs have ids of their own.
class Builder {
 public:
  // `outer` is the scope of the enclosing query, if any.
  explicit Builder(const Environment& environment, Binder* outer = nullptr)
      : environment_(environment), outer_(outer) {}

  // The scope that a relation's columns make, inside this builder's.
  Binder Scope(const SQLSchema& columns, Clause clause, std::vector<PlanPtr> inputs = {}) const {
    return {environment_, columns, outer_, clause, std::move(inputs)};
  }

  static Relation Scan(std::shared_ptr<const Table> table, Qualifier name);
  // What a query without FROM selects from.
  static Relation OneRow();
  // `types`, if given, are those of the columns that the rows are inserted into.
  Result<Relation> Values(const std::vector<syntax::NodeList>& rows,
                          const std::vector<LogicalType>& types = {}) const;
  // A column for each list, which may use the outer scope.
  Result<Relation> Unnest(const syntax::NodeList& lists, const std::string& name,
                          bool with_ordinality) const;

  // One relation under one name, or under none. `columns` rename its first columns.
  static Result<Relation> Alias(const Relation& input, Qualifier name, NameParts columns = {});

  Result<Relation> Filter(const Relation& input, const syntax::NodePtr& condition) const;
  // For keys that are expressions over the input's columns, and never positions.
  Result<Relation> Sort(const Relation& input, const std::vector<syntax::SortItem>& keys) const;
  static Result<Relation> Distinct(const Relation& input);

  // limit.cc. Either may be null.
  Result<Relation> Limit(const Relation& input, const syntax::NodePtr& count,
                         const syntax::NodePtr& offset,
                         ast::LimitKind kind = ast::LimitKind::kRows) const;

  // pivot.cc, unpivot.cc and sample.cc
  Result<Relation> Pivot(const Relation& input, const syntax::Pivot& pivot,
                         const ValueFinder& find_values) const;
  Result<Relation> Unpivot(const Relation& input, const syntax::Unpivot& unpivot) const;
  Result<Relation> Sample(const Relation& input, const syntax::Sample& sample) const;

  // select.cc
  Result<Relation> Select(const Relation& input, const syntax::Select& select,
                          const syntax::OrderBy& order = {}) const;

  // join.cc. If `right` uses the columns of `left`, the join is lateral.
  Result<Relation> Join(const Relation& left, const Relation& right, const JoinSpec& spec,
                        bool may_be_lateral = false) const;

  // combine.cc
  Result<Relation> Combine(SetOperator op, bool all, bool by_name,
                           const std::vector<Relation>& inputs) const;
  // The rows to insert into a table: `targets` has the table's column for each of the input's.
  Result<Relation> Assign(const Relation& input, const arrow::Schema& table,
                          const std::vector<int>& targets) const;
  static Cte DefineCte(std::string name, const Relation& definition);
  static Cte DeclareRecursiveCte(std::string name, const Relation& anchor);
  // `step` reads `declared`.
  Result<Relation> Recursive(const Cte& declared, const Relation& anchor, const Relation& step,
                             bool all) const;
  static Relation ReadCte(const Cte& cte);
  static Relation With(const Cte& cte, const Relation& body);

 private:
  const Environment& environment_;
  Binder* outer_;
};

// For values that come from either field: `a`, with its metadata if both have that. Null unless
// their declared types are equal.
std::shared_ptr<arrow::Field> CommonField(const std::shared_ptr<arrow::Field>& a,
                                          const arrow::Field& b);

// Fails unless the values can be sorted, grouped and told apart.
Status CheckComparable(const LogicalType& type, Span span = {});

}  // namespace bowstring
