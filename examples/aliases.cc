// Joins two tables that share their column names, from a DataFrame and from SQL.
#include <iostream>

#include <arrow/json/from_string.h>
#include <bowstring/api.h>

namespace {

using bowstring::Col;

arrow::Result<std::shared_ptr<arrow::Table>> MakeTable(const char* ids, const char* names) {
  ARROW_ASSIGN_OR_RAISE(auto id, arrow::json::ArrayFromJSONString(arrow::utf8(), ids));
  ARROW_ASSIGN_OR_RAISE(auto name, arrow::json::ArrayFromJSONString(arrow::utf8(), names));
  return arrow::Table::Make(arrow::schema({{"id", arrow::utf8()}, {"name", arrow::utf8()}}),
                            {id, name});
}

arrow::Status Run() {
  ARROW_ASSIGN_OR_RAISE(auto table1, MakeTable(R"(["aa", "bb", "cc"])", R"(["11", "22", "33"])"));
  ARROW_ASSIGN_OR_RAISE(auto table2, MakeTable(R"(["aa", "bb", "cc"])", R"(["99", "88", "77"])"));

  bowstring::SessionContext ctx;
  auto df1 = ctx.FromArrow(table1);
  auto df2 = ctx.FromArrow(table2);

  auto joined = df1.As("t1").Join(df2.As("t2"), Col("t1.id") == Col("t2.id"));
  ARROW_ASSIGN_OR_RAISE(auto from_frames, joined.Select({"t1.id", "t2.name"}).Collect());

  ARROW_RETURN_NOT_OK(df1.CreateOrReplaceTempView("t1"));
  ARROW_RETURN_NOT_OK(df2.CreateOrReplaceTempView("t2"));
  ARROW_ASSIGN_OR_RAISE(
      auto from_sql, ctx.Sql("SELECT t1.id, t2.name FROM t1 JOIN t2 ON t1.id = t2.id").Collect());

  std::cout << from_frames->ToString();
  // Without a qualifier the name could be either column, so it is refused.
  std::cout << bowstring::Diagnostic::From(joined.Select({"id"}).status()).Render() << '\n';
  return from_frames->Equals(*from_sql) ? arrow::Status::OK()
                                        : arrow::Status::Invalid("the results differ");
}

}  // namespace

int main() {
  const arrow::Status status = Run();
  if (!status.ok()) std::cerr << bowstring::Diagnostic::From(status).Render() << '\n';
  return status.ok() ? 0 : 1;
}
