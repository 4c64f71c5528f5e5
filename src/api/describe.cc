#include "api/describe.h"

#include <arrow/type.h>

#include "binder/lookup.h"
#include "common/collections.h"

namespace bowstring {

LogicalPlanBuilder Summarize(const LogicalPlanBuilder& input) {
  if (!input.Build().ok()) return input;
  // This builder knows none of the session's functions, which might hide the ones used here.
  const LogicalPlanBuilder rows(input.Build());
  const SQLSchema schema = rows.Build()->schema();
  std::vector<SelectItem> lists, names;
  const auto add = [&](const char* name, const TypePtr& type, const auto& statistic) {
    const auto values = Map(schema.fields(), [&](const SQLField& field) {
      return statistic(field, Expr(ResolvedColumn(field))).Cast(type);
    });
    lists.emplace_back(Call("list_value", values).As(name));
    names.emplace_back(name);
  };
  const auto where = [](auto applies, const char* aggregate) {
    return [=](const SQLField& field, const Expr& column) {
      return applies(CanonicalType(field.type())) ? Call(aggregate, {column}) : Expr::Null();
    };
  };
  const auto is_ordered = [](const TypePtr& type) { return IsComparable(*type); };
  add("column_name", arrow::utf8(), [&](const SQLField& field, const Expr&) {
    return Expr(schema.IndicesNamed(field.name()).size() > 1 ? field.QualifiedName()
                                                             : field.name());
  });
  add("column_type", arrow::utf8(),
      [](const SQLField& field, const Expr&) { return Expr(TypeName(*field.type())); });
  add("count", arrow::int64(), [](const SQLField&, const Expr& column) { return Count(column); });
  add("null_count", arrow::int64(),
      [](const SQLField&, const Expr& column) { return Count() - Count(column); });
  add("min", arrow::utf8(), where(is_ordered, "min"));
  add("max", arrow::utf8(), where(is_ordered, "max"));
  add("mean", arrow::float64(), where(IsNumeric, "avg"));
  add("stddev", arrow::float64(), where(IsNumeric, "stddev"));
  return rows.Aggregate({}, lists).Unnest(names);
}

}  // namespace bowstring
