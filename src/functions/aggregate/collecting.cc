// Aggregates whose result holds all of a group's values.
#include "functions/aggregate/grouped_rows.h"
#include "functions/registry.h"
#include "functions/vectorize.h"
#include "runtime/steps.h"
#include "vector/take.h"

namespace bowstring {
namespace {

AggregateKernel CollectingInOrder(const LogicalType& type, GroupFinisher finish) {
  AggregateKernel kernel = Collecting({type}, std::move(finish));
  kernel.is_order_sensitive = true;
  return kernel;
}

Result<BoundFunction> BindArrayAgg(const CallSite& call) {
  if (call.size() != 1) return call.Mismatch();
  return MakeAggregate(
      {call.type(0)}, LogicalType::List(call.type(0)),
      CollectingInOrder(call.type(0),
                        [](const GroupedRows& rows) -> Result<Vector> { return rows.ListsOf(0); }));
}

Result<BoundFunction> BindStringAgg(const CallSite& call) {
  if (call.size() != 1 && call.size() != 2) return call.Mismatch();
  Value separator = Value::String(",");
  if (call.size() == 2 && call.arguments[1].literal && call.arguments[1].literal->is_null()) {
    separator = Value::Null(LogicalType::Varchar());
  } else if (call.size() == 2) {
    ASSIGN_OR_RETURN(separator, call.Constant(1, LogicalType::Varchar()));
  }
  return MakeAggregate(
      std::vector(call.size(), LogicalType::Varchar()), LogicalType::Varchar(),
      CollectingInOrder(
          LogicalType::Varchar(), [separator](const GroupedRows& rows) -> Result<Vector> {
            if (separator.is_null()) return Flatten(separator.Repeat(rows.groups.size()));
            const FunctionMemoryScope scope;
            ResultWriter<std::optional<std::string>> writer(rows.groups.size());
            for (size_t i = 0; i < rows.groups.size(); ++i) {
              std::optional<std::string> joined;
              for (const RowIndex row : RowsWithValues(rows.columns[0], rows.groups[i])) {
                const Text before = joined ? separator.text() : Text();
                const Text text = rows.columns[0].At<StringRef>(row).view();
                if (!joined) joined.emplace();
                CountStep(1 + before.size() + text.size());
                CheckGrowth(*joined, before.size() + text.size());
                joined->append(before).append(text);
              }
              writer.Write(i, joined);
            }
            return writer.Finish({});
          }));
}

}  // namespace

void RegisterCollectingAggregates(FunctionRegistry* r) {
  r->BeginCategory("Aggregates that keep every row", FunctionKind::kAggregate);
  r->Add({"array_agg list collect_list", "array_agg(x)", "The values as a list, NULLs included.",
          "array_agg(x ORDER BY x DESC) FROM range(3) t(x)", "[2, 1, 0]"},
         BindArrayAgg);
  r->Add({"string_agg listagg group_concat", "string_agg(x[, 'separator'])",
          "The values as one string, by default with commas.",
          "string_agg(x, '-') FROM range(3) t(x)", "0-1-2"},
         BindStringAgg);
}

}  // namespace bowstring
