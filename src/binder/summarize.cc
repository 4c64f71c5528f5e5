#include "binder/summarize.h"

#include <array>
#include <cmath>
#include <functional>
#include <optional>

#include <arrow/type.h>
#include <fmt/format.h>

#include "binder/column_origins.h"
#include "binder/frame_steps.h"
#include "binder/lookup.h"
#include "common/collections.h"
#include "types/collation.h"

namespace bowstring {
namespace {

// Each statistic is a list with an element for each column, and the lists are unnested together.
class Summary {
 public:
  using Statistic = std::function<Expr(const SQLField& field, const Expr& column)>;
  using TypeTest = bool (*)(const LogicalType&);

  explicit Summary(const Relation& input) : input_(input), schema_(input.Visible()) {
    Add("column_name", LogicalType::Varchar(), [&](const SQLField& field, const Expr&) {
      return Expr(schema_.IndicesNamed(field.name()).size() > 1 ? field.QualifiedName()
                                                                : field.name());
    });
    Add("column_type", LogicalType::Varchar(),
        [](const SQLField& field, const Expr&) { return Expr(field.logical_type().name()); });
  }

  void Add(const char* name, const LogicalType& type, const Statistic& statistic) {
    const auto values = Map(schema_.fields(), [&](const SQLField& field) {
      return statistic(field, Expr(ResolvedColumn(field))).Cast(type.ToArrow());
    });
    lists_.emplace_back(Call("list_value", values).As(name));
    names_.emplace_back(Expr::Column({name}));
  }

  // NULL for a column that the aggregate does not apply to.
  void AddCall(const char* name, const LogicalType& type, TypeTest applies, const char* aggregate,
               std::optional<double> parameter = {}) {
    Add(name, type, [&](const SQLField& field, const Expr& column) {
      if (!applies(field.logical_type())) return Expr::Null();
      return parameter ? Call(aggregate, {column, Expr(*parameter)}) : Call(aggregate, {column});
    });
  }

  Result<Relation> Finish() const {
    // A session's own functions might hide the ones used here.
    const Environment environment = EnvironmentWithoutSession();
    ASSIGN_OR_RETURN(
        const Relation row,
        BindStep({step::Aggregate{{}, lists_}}, environment, input_).Map(WithNewOrigins));
    return BindStep({step::Unnest{names_}}, environment, row);
  }

 private:
  const Relation& input_;
  SQLSchema schema_;
  std::vector<SelectItem> lists_;
  std::vector<SelectItem> names_;
};

bool HasOrder(const LogicalType& type) { return IsComparable(type) || IsCollated(type); }

bool HasQuartiles(const LogicalType& type) {
  return IsNumeric(type) || IsTimestamp(type) || type.id() == TypeId::kDate ||
         type.id() == TypeId::kTime;
}

bool HasMean(const LogicalType& type) {
  return HasQuartiles(type) && BindFunction("avg", std::array{Argument{type}}, {}).ok();
}

}  // namespace

Result<Relation> Summarize(const Relation& input, std::span<const double> quantiles) {
  Summary summary(input);
  summary.AddCall("count", LogicalType::BigInt(), [](const LogicalType&) { return true; }, "count");
  summary.Add("null_count", LogicalType::BigInt(),
              [](const SQLField&, const Expr& column) { return Count() - Count(column); });
  summary.AddCall("min", LogicalType::Varchar(), HasOrder, "min");
  summary.AddCall("max", LogicalType::Varchar(), HasOrder, "max");
  summary.AddCall("mean", LogicalType::Double(), IsNumeric, "avg");
  summary.AddCall("stddev", LogicalType::Double(), IsNumeric, "stddev");
  for (const double quantile : quantiles) {
    if (std::isnan(quantile) || quantile < 0 || quantile > 1 ||
        std::ranges::count(quantiles, quantile) > 1)
      return Error(ErrorCode::kInvalidArgument, "quantiles are distinct, and from 0 to 1")
          .ToStatus();
    const std::string name = fmt::format("p{:g}", quantile * 100);
    summary.Add(name.c_str(), LogicalType::Double(),
                [&](const SQLField& field, const Expr& column) {
                  if (!IsNumeric(field.logical_type())) return Expr::Null();
                  return Call("quantile_cont", {column.Cast(arrow::float64()), Expr(quantile)});
                });
  }
  return summary.Finish();
}

Result<Relation> SummarizeWithQuartiles(const Relation& input) {
  const LogicalType text = LogicalType::Varchar();
  Summary summary(input);
  summary.AddCall("min", text, HasOrder, "min");
  summary.AddCall("max", text, HasOrder, "max");
  summary.AddCall("approx_unique", LogicalType::BigInt(), HasOrder, "approx_count_distinct");
  summary.AddCall("avg", text, HasMean, "avg");
  summary.AddCall("std", text, IsNumeric, "stddev");
  summary.AddCall("q25", text, HasQuartiles, "approx_quantile", 0.25);
  summary.AddCall("q50", text, HasQuartiles, "approx_quantile", 0.5);
  summary.AddCall("q75", text, HasQuartiles, "approx_quantile", 0.75);
  summary.Add("count", LogicalType::BigInt(), [](const SQLField&, const Expr&) { return Count(); });
  summary.Add("null_percentage", LogicalType::Decimal(9, 2),
              [](const SQLField&, const Expr& column) {
                return (Count() - Count(column)) * Expr(100.0) / Call("nullif", {Count(), Expr(0)});
              });
  return summary.Finish();
}

}  // namespace bowstring
