#include "catalog/repeat.h"

#include <arrow/type.h>

#include "binder/builder.h"
#include "catalog/sources.h"
#include "tables/series.h"

namespace bowstring {

Result<Relation> RepeatedRows(const std::string& name, std::vector<Value> arguments,
                              const std::map<std::string, Value>& options) {
  const bool is_row = name == "repeat_row";
  Value count;
  if (is_row && !arguments.empty() && options.size() == 1 && options.contains("num_rows")) {
    count = options.at("num_rows");
  } else if (!is_row && arguments.size() == 2 && options.empty()) {
    count = arguments.back();
    arguments.pop_back();
  }
  if (!IsInteger(count.type()) || count.AsInteger().value_or(-1) < 0) {
    return Error(ErrorCode::kInvalidArgument, name, " takes ",
                 is_row ? "values, and num_rows := a count" : "a value and a count",
                 " of 0 or more")
        .ToStatus();
  }
  ASSIGN_OR_RETURN(const TablePtr series, MakeSeriesTable({count}, false, {}));
  plan::Project project;
  for (const Value& value : arguments) {
    std::string column = is_row ? Concat("column", project.columns.size()) : ValueText(value);
    if (column.empty()) column = name;
    project.columns.push_back(
        {SQLField(arrow::field(column, value.type().ToArrow())), MakeLiteral(value)});
  }
  const PlanPtr rows = ScanOf(series, CallOf("range", nullptr, {count}, {})).plan;
  return Builder::Alias(Relation::Of(PlanNode::Make(std::move(project), {rows})), {.table = name});
}

}  // namespace bowstring
