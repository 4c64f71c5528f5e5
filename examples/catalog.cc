// A catalog with a table for every number, such as maths.times.by_7. None exists before a query
// names it.
#include <charconv>

#include "example.h"

namespace {

class TimesTables : public bowstring::CatalogProvider {
 public:
  arrow::Result<std::shared_ptr<bowstring::TableProvider>> FindTable(
      const TableName& name) const override {
    if (name.schema != "times" || !name.table.starts_with("by_")) return nullptr;
    int factor = 0;
    const char* end = name.table.data() + name.table.size();
    const auto read = std::from_chars(name.table.data() + 3, end, factor);
    if (read.ec != std::errc() || read.ptr != end) return nullptr;
    ARROW_ASSIGN_OR_RAISE(auto table, bowstring::SessionContext()
                                          .Sql("SELECT n, n * $1 AS product FROM range(1, 11) t(n)",
                                               {.positional = {arrow::MakeScalar(factor)}})
                                          .Collect());
    return bowstring::TableProvider::FromArrow(table);
  }
};

arrow::Status Run() {
  bowstring::SessionContext ctx;
  ARROW_RETURN_NOT_OK(ctx.RegisterCatalog("maths", std::make_shared<TimesTables>()));
  return example::Check(ctx.Sql(R"(SELECT product, by_4.n AS fours, by_7.n AS sevens
                                   FROM maths.times.by_4 JOIN maths.times.by_7 USING (product))"),
                        "VALUES (28, 7, 4)");
}

}  // namespace

int main() { return example::ExitCode(Run()); }
