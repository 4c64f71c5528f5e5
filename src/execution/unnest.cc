#include "execution/unnest.h"

#include "common/collections.h"
#include "plan/plan_util.h"
#include "vector/take.h"

namespace bowstring {
namespace {

// The input has `kept` columns and then the lists.
struct Unnester {
  size_t kept;
  bool with_ordinality;
  const TaskContext& query;
  BatchConsumer next;

  Result<SinkResult> operator()(const Batch& batch) const {
    const auto lists = std::span(batch.columns).subspan(kept);
    std::vector<RowIndex> rows, places;
    for (RowIndex row = 0; row < batch.size; ++row) {
      uint32_t longest = 0;
      for (const Vector& list : lists) longest = std::max(longest, ListAt(list, row).size);
      for (uint32_t place = 0; place < longest; ++place) {
        rows.push_back(row);
        places.push_back(place);
        if (rows.size() == query.batch_size())
          RETURN_IF_FINISHED(Flush(batch, std::exchange(rows, {}), std::exchange(places, {})));
      }
    }
    if (rows.empty()) return SinkResult::kNeedsMore;
    return Flush(batch, rows, places);
  }

  static ListRef ListAt(const Vector& lists, RowIndex row) {
    return lists.IsNull(row) ? ListRef() : lists.At<ListRef>(row);
  }

  Result<SinkResult> Flush(const Batch& batch, const std::vector<RowIndex>& rows,
                           const std::vector<RowIndex>& places) const {
    RETURN_IF_ERROR(query.CheckRunning());
    Batch output{Map(std::span(batch.columns).first(kept),
                     [&](const Vector& column) { return Take(column, rows); }),
                 rows.size()};
    std::vector<RowIndex> elements(rows.size());
    for (const Vector& lists : std::span(batch.columns).subspan(kept)) {
      for (size_t i = 0; i < rows.size(); ++i) {
        const ListRef list = ListAt(lists, rows[i]);
        elements[i] = places[i] < list.size ? list.offset + places[i] : kNoRow;
      }
      output.columns.push_back(TakeOrNull(lists.children()[0], elements));
    }
    if (with_ordinality) {
      Vector& numbers =
          output.columns.emplace_back(Vector::Uninitialized(PhysicalType::kInt64, rows.size()));
      std::ranges::transform(places, numbers.mutable_values<int64_t>(),
                             [](int64_t place) { return place + 1; });
    }
    return next(std::move(output));
  }
};

}  // namespace

Result<Pipeline> PhysicalUnnest::OpenPipeline(ExecutionContext* context,
                                              const Filters& /*filters*/) const {
  const plan::Unnest& unnest = *node()->As<plan::Unnest>();
  std::vector<Computed> inputs = Map(kept_, PassThrough);
  std::vector<SQLField> output = kept_;
  for (const Computed& list : unnest.lists) {
    inputs.push_back(Compute(list.expr));
    output.push_back(list.field);
  }
  if (unnest.ordinality) output.push_back(*unnest.ordinality);
  ASSIGN_OR_RETURN(Pipeline pipeline, input_->Open(context));
  pipeline.Project(inputs);
  pipeline.Add(
      [&query = context->query, count = kept_.size(),
       numbered = unnest.ordinality.has_value()](BatchConsumer next) -> BatchConsumer {
        return Unnester{count, numbered, query, std::move(next)};
      },
      SQLSchema(std::move(output)));
  return pipeline;
}

}  // namespace bowstring
