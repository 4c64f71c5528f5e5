// An adaptive filter with late materialization. Each term of the conjunction runs on the rows that
// the others have left, and a column is decoded only when a term needs it, for those rows. Terms
// are timed, and now and then sorted by what it costs them to drop a row. As the order is ours, it
// must not decide whether a query fails: a term that raises an error is tried again after the
// others. A runtime filter that drops few rows is skipped, except in the batches that review the
// order.
#include "eval/row_filter.h"

#include <chrono>
#include <limits>
#include <map>

#include "common/collections.h"
#include "eval/constraints.h"
#include "plan/expr_util.h"
#include "vector/select.h"
#include "vector/take.h"

namespace bowstring {
namespace {

// All comparisons of one integer column with constants, in one pass.
class RangeFilter : public VectorFilter {
 public:
  static bool Takes(const ColumnComparison& comparison) {
    const PhysicalType type = comparison.value.vector().type();
    return (type == PhysicalType::kInt32 || type == PhysicalType::kInt64) &&
           comparison.op != CompareOp::kNotEqual && comparison.op != CompareOp::kDistinct;
  }

  void Add(const ColumnComparison& comparison) {
    using enum CompareOp;
    const Int128 value = *comparison.value.AsInteger();
    const CompareOp op = comparison.op;
    if (op != kLess && op != kLessEqual) low_ = std::max(low_, value + (op == kGreater ? 1 : 0));
    if (op != kGreater && op != kGreaterEqual)
      high_ = std::min(high_, value - (op == kLess ? 1 : 0));
  }

  size_t Select(const Vector& values, RowIndex* out) const override {
    const Vector flat = Flatten(values);
    const size_t count = flat.type() == PhysicalType::kInt32 ? SelectAs<int32_t>(flat, out)
                                                             : SelectAs<int64_t>(flat, out);
    const uint8_t* valid = flat.validity();
    if (valid == nullptr) return count;
    size_t kept = 0;
    for (size_t i = 0; i < count; ++i) {
      out[kept] = out[i];
      kept += valid[out[i]];
    }
    return kept;
  }

 private:
  template <typename T>
  size_t SelectAs(const Vector& flat, RowIndex* out) const {
    const Int128 low = std::max<Int128>(low_, std::numeric_limits<T>::min());
    const Int128 high = std::min<Int128>(high_, std::numeric_limits<T>::max());
    return low > high ? 0
                      : SelectBetween(flat.values<T>(), flat.size(), static_cast<T>(low),
                                      static_cast<T>(high), out);
  }

  Int128 low_ = INT64_MIN;
  Int128 high_ = INT64_MAX;
};

}  // namespace

Result<Vector> LazyBatch::Column(size_t column) {
  Fetched& fetched = fetched_[column];
  if (!fetched.values && batch_ != nullptr) fetched.values = batch_->columns[column];
  if (!fetched.values) {
    ASSIGN_OR_RETURN(fetched.values,
                     cursor_->Read(column, steps_.empty() ? std::nullopt : std::optional(rows())));
  } else if (fetched.step == 0 && !steps_.empty()) {
    fetched.values = Take(*fetched.values, rows());
  } else {
    for (const Step& step : std::span(steps_).subspan(fetched.step))
      fetched.values = Take(*fetched.values, step.kept.first(step.size));
  }
  fetched.step = steps_.size();
  return *fetched.values;
}

Result<Batch> LazyBatch::Columns(std::span<const size_t> columns) {
  ASSIGN_OR_RETURN(auto vectors, TryMap(columns, [&](size_t column) { return Column(column); }));
  return Batch{std::move(vectors), size()};
}

void LazyBatch::Keep(SelectionBuffer kept, size_t count) {
  if (count == size()) return;
  SelectionBuffer rows = kept;
  if (!steps_.empty()) {
    rows = {};
    const RowIndex* before = steps_.back().rows.data();
    std::ranges::transform(kept.first(count), rows.Reserve(count),
                           [=](RowIndex position) { return before[position]; });
  }
  steps_.push_back({std::move(kept), std::move(rows), count});
}

RowFilter::RowFilter(const ExprPtr& predicate, const SQLSchema& input) {
  std::map<size_t, std::shared_ptr<RangeFilter>> ranges;
  for (const ExprPtr& conjunct : Conjuncts(predicate)) {
    if (const auto comparison = AsColumnComparison(conjunct);
        comparison && RangeFilter::Takes(*comparison)) {
      const size_t column = input.IndexOf(comparison->column);
      auto& range = ranges[column];
      if (range == nullptr) terms_.push_back({{column}, range = std::make_shared<RangeFilter>()});
      range->Add(*comparison);
      continue;
    }
    Term& term = terms_.emplace_back();
    for (const ColumnId id : ColumnsOf(conjunct)) term.columns.push_back(input.IndexOf(id));
    term.evaluator.emplace(std::span(&conjunct, 1),
                           SQLSchema(Map(term.columns, [&](size_t i) { return input.field(i); })));
  }
}

void RowFilter::AddRuntimeFilter(size_t column, std::shared_ptr<const VectorFilter> filter) {
  terms_.push_back({.columns = {column}, .filter = std::move(filter), .is_optional = true});
}

Result<bool> RowFilter::Test(Term* term, LazyBatch* batch, Status* error) {
  const auto start = std::chrono::steady_clock::now();
  ASSIGN_OR_RETURN(Batch input, batch->Columns(term->columns));
  if (term->evaluator) {
    const Status status = term->evaluator->Evaluate(input).Value(&input);
    if (!status.ok()) {
      *error = status;
      return false;
    }
  }
  SelectionBuffer kept;
  RowIndex* out = kept.Reserve(input.size);
  const size_t count = term->filter ? term->filter->Select(input.columns[0], out)
                                    : SelectTrue(input.columns[0], out);
  batch->Keep(std::move(kept), count);
  term->rows_seen += static_cast<double>(input.size);
  term->rows_dropped += static_cast<double>(input.size - count);
  term->nanoseconds +=
      std::chrono::duration<double, std::nano>(std::chrono::steady_clock::now() - start).count();
  return true;
}

// By the time that it takes to drop a row.
void RowFilter::Reorder() {
  std::ranges::stable_sort(terms_, {}, [](const Term& term) {
    return (term.nanoseconds + 1) / (term.rows_dropped + 1e-3);
  });
  for (Term& term : terms_) {
    for (double* figure : {&term.rows_seen, &term.rows_dropped, &term.nanoseconds}) *figure *= 0.75;
  }
}

Status RowFilter::Apply(LazyBatch* batch) {
  constexpr size_t kBatchesPerReview = 16;
  constexpr double kWorthwhileDrop = 0.2;
  const bool reviews = batches_ < 4 || batches_ % kBatchesPerReview == 0;
  ++batches_;
  std::vector<Term*> failed;
  Status error;
  for (Term& term : terms_) {
    if (batch->size() == 0) break;
    if (term.is_optional && !reviews && term.rows_dropped < kWorthwhileDrop * term.rows_seen)
      continue;
    ASSIGN_OR_RETURN(const bool done, Test(&term, batch, &error));
    if (!done) failed.push_back(&term);
  }
  // Terms that failed are tried again, for as long as others remove more rows.
  while (!failed.empty() && batch->size() > 0) {
    const size_t before = failed.size();
    for (Term* term : std::exchange(failed, {})) {
      ASSIGN_OR_RETURN(const bool done,
                       batch->size() == 0 ? Result<bool>(true) : Test(term, batch, &error));
      if (!done) failed.push_back(term);
    }
    if (failed.size() == before) return error;
  }
  if (reviews) Reorder();
  return Status::OK();
}

}  // namespace bowstring
