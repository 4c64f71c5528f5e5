#include "binder/summarize.h"

#include <arrow/type.h>

#include "binder/column_origins.h"
#include "binder/frame_steps.h"
#include "binder/lookup.h"
#include "common/collections.h"

namespace bowstring {

Result<Relation> Summarize(const Relation& input) {
  const SQLSchema schema(input.Visible());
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
  // A session's own functions might hide the ones used here.
  const Environment environment = EnvironmentWithoutSession();
  ASSIGN_OR_RETURN(const Relation row,
                   BindStep({step::Aggregate{{}, lists}}, environment, input).Map(WithNewOrigins));
  return BindStep({step::Unnest{names}}, environment, row);
}

}  // namespace bowstring
