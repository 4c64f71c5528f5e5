#include "support/results.h"

#include <algorithm>

#include <arrow/array.h>
#include <gtest/gtest.h>

#include "common/collections.h"
#include "types/logical_type.h"

namespace bowstring {

std::string CodeOf(const arrow::Status& status) {
  return std::string(status.ok() ? "ok" : ErrorCodeName(Diagnostic::From(status).code));
}

Lines LinesOf(const DataFrame& frame, const std::string& separator) {
  const auto table = frame.Collect();
  if (!table.ok()) return {"error " + CodeOf(table.status())};
  if (const Status valid = (*table)->ValidateFull(); !valid.ok()) return {valid.ToString()};
  std::vector<Lines> rows((*table)->num_rows() + 1);
  rows[0] = (*table)->ColumnNames();
  for (const auto& column : (*table)->columns()) {
    size_t row = 1;
    for (const auto& chunk : column->chunks()) {
      const auto texts = FormatValues(*chunk).ValueOrDie();
      for (const auto cell : *texts)
        rows[row++].emplace_back(cell == "" ? "(empty)" : cell.value_or("NULL"));
    }
  }
  return Map(rows, [&](const Lines& cells) { return JoinTexts(cells, separator); });
}

std::string CheckedSql(SessionContext& context, const DataFrame& frame) {
  const auto sql = frame.ToSql();
  if (!sql.ok()) {
    ADD_FAILURE() << Diagnostic::From(sql.status()).Render();
    return "";
  }
  const auto types = [](const SQLSchema& schema) {
    return Map(schema.fields(),
               [](const SQLField& f) { return f.logical_type().ToArrow()->ToString(); });
  };
  EXPECT_EQ(types(context.Sql(*sql).schema()), types(frame.schema())) << *sql;
  return *sql;
}

Lines SortedLinesOf(const DataFrame& frame, const std::string& separator) {
  Lines lines = LinesOf(frame, separator);
  std::sort(lines.begin() + 1, lines.end());
  return lines;
}

}  // namespace bowstring
