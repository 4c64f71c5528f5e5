#include "binder/summarize.h"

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
  const auto add = [&](const char* name, const LogicalType& type, const auto& statistic) {
    const auto values = Map(schema.fields(), [&](const SQLField& field) {
      return statistic(field, Expr(ResolvedColumn(field))).Cast(type.ToArrow());
    });
    lists.emplace_back(Call("list_value", values).As(name));
    names.emplace_back(name);
  };
  const auto where = [](auto applies, const char* aggregate) {
    return [=](const SQLField& field, const Expr& column) {
      return applies(field.logical_type()) ? Call(aggregate, {column}) : Expr::Null();
    };
  };
  const auto is_ordered = [](const LogicalType& type) { return IsComparable(type); };
  add("column_name", LogicalType::Varchar(), [&](const SQLField& field, const Expr&) {
    return Expr(schema.IndicesNamed(field.name()).size() > 1 ? field.QualifiedName()
                                                             : field.name());
  });
  add("column_type", LogicalType::Varchar(),
      [](const SQLField& field, const Expr&) { return Expr(field.logical_type().name()); });
  add("count", LogicalType::BigInt(),
      [](const SQLField&, const Expr& column) { return Count(column); });
  add("null_count", LogicalType::BigInt(),
      [](const SQLField&, const Expr& column) { return Count() - Count(column); });
  add("min", LogicalType::Varchar(), where(is_ordered, "min"));
  add("max", LogicalType::Varchar(), where(is_ordered, "max"));
  add("mean", LogicalType::Double(), where(IsNumeric, "avg"));
  add("stddev", LogicalType::Double(), where(IsNumeric, "stddev"));
  return rows.Aggregate({}, lists).Unnest(names);
}

}  // namespace bowstring
