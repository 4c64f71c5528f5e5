// A table of a trillion sensor readings that exist only when they are asked for. Pushdown makes
// a query of it quick.
#include <algorithm>

#include <arrow/builder.h>
#include <arrow/util/iterator.h>

#include "example.h"

namespace {

using BatchPtr = std::shared_ptr<arrow::RecordBatch>;

class Readings : public bowstring::TableProvider {
 public:
  std::shared_ptr<arrow::Schema> schema() const override {
    return arrow::schema({{"tick", arrow::int64()}, {"level", arrow::int64()}});
  }

  bowstring::TableStatistics statistics() const override {
    return {.rows = kTicks, .columns = {{kLevel, {.distinct_count = 10}}}};
  }

  arrow::Result<std::shared_ptr<arrow::RecordBatchReader>> Scan(
      const bowstring::ScanRequest& request) const override {
    int64_t first = 0, last = std::min(kTicks, request.limit.value_or(kTicks)) - 1;
    for (const bowstring::ColumnFilter& filter : request.filters) {
      if (filter.column != kTick) continue;  // The engine tests what we do not.
      if (filter.min) first = std::max(first, Number(*filter.min));
      if (filter.max) last = std::min(last, Number(*filter.max));
    }
    const auto next = [request, first, last]() mutable -> arrow::Result<BatchPtr> {
      if (first > last) return nullptr;
      const int64_t count = std::min<int64_t>(last - first + 1, 8192);
      return Make(request, std::exchange(first, first + count), count);
    };
    return arrow::RecordBatchReader::MakeFromIterator(arrow::MakeFunctionIterator(next),
                                                      request.schema);
  }

 private:
  static constexpr int kTick = 0, kLevel = 1;
  static constexpr int64_t kTicks = 1'000'000'000'000;

  static int64_t Number(const arrow::Scalar& value) {
    return static_cast<const arrow::Int64Scalar&>(value).value;
  }

  static arrow::Result<BatchPtr> Make(const bowstring::ScanRequest& request, int64_t first,
                                      int64_t count) {
    arrow::ArrayVector arrays;
    for (const int column : request.columns) {
      arrow::Int64Builder values;
      for (int64_t tick = first; tick < first + count; ++tick)
        ARROW_RETURN_NOT_OK(values.Append(column == kTick ? tick : tick % 10));
      ARROW_ASSIGN_OR_RAISE(arrays.emplace_back(), values.Finish());
    }
    return arrow::RecordBatch::Make(request.schema, count, arrays);
  }
};

arrow::Status Run() {
  bowstring::SessionContext ctx;
  ARROW_RETURN_NOT_OK(ctx.RegisterTable("readings", std::make_shared<Readings>()));
  ARROW_RETURN_NOT_OK(example::Check(ctx.Table("readings").Limit(2), "VALUES (0, 0), (1, 1)"));
  // The keys of the small side reach the provider as a filter.
  return example::Check(ctx.Sql(R"(SELECT alarms.tick, readings.level
                                   FROM readings
                                   JOIN (VALUES (900000000003), (900000000017)) alarms(tick)
                                   ON alarms.tick = readings.tick)"),
                        "VALUES (900000000003, 3), (900000000017, 7)");
}

}  // namespace

int main() { return example::ExitCode(Run()); }
