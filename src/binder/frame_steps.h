// The steps of a DataFrame or a LogicalPlanBuilder, as plain data, and binding one of them.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "binder/builder.h"
#include "bowstring/expr.h"
#include "bowstring/join_type.h"
#include "bowstring/step_options.h"

namespace bowstring {

// bowstring/data_frame.h says what each does.
namespace step {

struct Values {
  std::vector<std::vector<Expr>> rows;
};
struct Alias {
  std::string name;
  std::vector<std::string> columns;
};
struct Project {
  std::vector<SelectItem> items;
};
struct Filter {
  Expr condition;
};
struct WithColumn {
  std::string name;
  Expr value;
};
struct WithColumns {
  std::vector<SelectItem> items;
};
struct Rename {
  std::vector<std::pair<SelectItem, std::string>> names;
};
struct FillNull {
  struct Fill {
    Expr value;
    std::vector<SelectItem> columns;
  };
  std::vector<Fill> fills;
};
struct DropNulls {
  std::vector<SelectItem> columns;
  NullsIn where;
};
struct Drop {
  std::vector<SelectItem> columns;
};
struct Unnest {
  std::vector<SelectItem> columns;
};
// Without a condition, a cross join.
struct Join {
  JoinType type = JoinType::kInner;
  syntax::NodePtr condition;
};
struct JoinUsing {
  JoinType type;
  std::vector<std::string> keys;
};
struct JoinOn {
  JoinType type;
  std::vector<SelectItem> left_keys;
  std::vector<SelectItem> right_keys;
};
struct NaturalJoin {
  JoinType type;
};
struct Aggregate {
  std::vector<SelectItem> keys;
  std::vector<SelectItem> aggregates;
};
struct GroupingSets {
  std::vector<SelectItem> keys;
  // Positions in `keys`.
  std::vector<std::vector<size_t>> sets;
  std::vector<SelectItem> aggregates;
};
struct Distinct {};
struct DistinctOn {
  std::vector<SelectItem> keys;
  std::vector<SortKey> order;
};
struct Sort {
  std::vector<SortKey> keys;
};
struct Limit {
  std::optional<int64_t> count;
  int64_t offset;
};
struct SetOperation {
  SetOperator op;
  bool all = false;
  bool by_name = false;
};
struct Describe {
  std::vector<double> quantiles;
};
struct Summary {};

}  // namespace step

struct FrameStep {
  std::variant<step::Values, step::Alias, step::Project, step::Filter, step::WithColumn,
               step::WithColumns, step::Rename, step::Drop, step::Unnest, step::FillNull,
               step::DropNulls, step::Join, step::JoinUsing, step::JoinOn, step::NaturalJoin,
               AsOfOptions, step::Aggregate, step::GroupingSets, step::Distinct, step::DistinctOn,
               step::Sort, step::Limit, syntax::Sample, PivotOptions, UnpivotOptions,
               step::SetOperation, step::Describe, step::Summary>
      node;
};

// `right` is the second input of a join or a set operation, and otherwise null. Only a pivot needs
// `find_values`.
Result<Relation> BindStep(const FrameStep& step, Environment environment, const Relation& input,
                          const Relation* right = nullptr, const ValueFinder& find_values = {});

// For steps that know only the built-in functions and no table, and read zoned timestamps in UTC.
Environment EnvironmentWithoutSession();

// The one column of a frame that a name or a handle refers to.
Result<SQLField> ResolveColumn(const BindContext& context, const Relation& frame,
                               const SelectItem& column);

// Expressions for a column that ResolveColumn has found. Each fails when bound if that has failed.
Expr HandleTo(const Result<SQLField>& column);
Expr OuterReferenceTo(const Result<SQLField>& column);

}  // namespace bowstring
