// Aggregates whose result is one of the rows, of any type.
#include "common/collections.h"
#include "functions/aggregate/accumulator.h"
#include "functions/registry.h"
#include "functions/vectorize.h"
#include "vector/column_builder.h"
#include "vector/compare.h"
#include "vector/take.h"

namespace bowstring {
namespace {

enum class Pick : uint8_t { kFirst, kLast, kFirstNotNull, kLeast, kGreatest };

// Keeps each group's best row so far. The last argument is the one that is compared.
class Picker : public Accumulator {
 public:
  Picker(const std::vector<TypePtr>& types, Pick pick) : pick_(pick) {
    for (const TypePtr& type : types) kept_.emplace_back(*type);
  }

  void Resize(size_t groups) override { best_.resize(groups, kNoRow); }

  Status Update(std::span<const Vector> arguments, Selection groups) override {
    Offer(arguments, AllRows(groups.size()), groups);
    return Status::OK();
  }

  Status Merge(const Accumulator& other, Selection from, Selection to) override {
    const auto& source = static_cast<const Picker&>(other);
    if (&source != this) {
      Offer(source.Views(), Map(from, [&](RowIndex group) { return source.best_[group]; }), to);
      return Status::OK();
    }
    const Vector keys = kept_.back().View();
    for (size_t i = 0; i < from.size(); ++i) {
      const RowIndex row = best_[from[i]];
      if (row != kNoRow && (best_[to[i]] == kNoRow || Beats(keys, row, keys, best_[to[i]])))
        best_[to[i]] = row;
    }
    return Status::OK();
  }

  Result<Vector> Finish(size_t first, size_t count) const override {
    return TakeOrNull(kept_[0].View(), Selection(best_).subspan(first, count));
  }

  size_t bytes() const override {
    size_t bytes = best_.capacity() * sizeof(RowIndex);
    for (const ColumnBuilder& column : kept_) bytes += column.bytes();
    return bytes;
  }

 private:
  std::vector<Vector> Views() const {
    return Map(kept_, [](const ColumnBuilder& column) { return column.View(); });
  }

  bool Beats(const Vector& keys, size_t row, const Vector& held, size_t held_row) const {
    if (pick_ != Pick::kLeast && pick_ != Pick::kGreatest) return pick_ == Pick::kLast;
    const int order = CompareRows(keys, row, held, held_row);
    return pick_ == Pick::kLeast ? order < 0 : order > 0;
  }

  // Copies only the rows that are their group's best once all have been offered.
  void Offer(std::span<const Vector> columns, Selection rows, Selection groups) {
    const Vector& keys = columns.back();
    const Vector held = kept_.back().View();
    const bool skips_nulls = pick_ != Pick::kFirst && pick_ != Pick::kLast;
    std::vector<RowIndex> winners;
    for (size_t i = 0; i < rows.size(); ++i) {
      if (rows[i] == kNoRow ||
          (skips_nulls && (keys.IsNull(rows[i]) || columns[0].IsNull(rows[i]))))
        continue;
      RowIndex& best = best_[groups[i]];
      if (best != kNoRow && best >= held.size()) {
        RowIndex& winner = winners[best - held.size()];
        if (Beats(keys, rows[i], keys, winner)) winner = rows[i];
      } else if (best == kNoRow || Beats(keys, rows[i], held, best)) {
        best = held.size() + winners.size();
        winners.push_back(rows[i]);
      }
    }
    for (size_t i = 0; i < kept_.size(); ++i) kept_[i].Append(columns[i], winners);
  }

  Pick pick_;
  std::vector<ColumnBuilder> kept_;
  std::vector<RowIndex> best_;
};

template <Pick kPick>
Result<BoundFunction> BindPick(const CallSite& call) {
  constexpr bool kCompares = kPick == Pick::kLeast || kPick == Pick::kGreatest;
  // min and max come here too, with the one argument as both value and key.
  const size_t count = call.name.starts_with("arg_") ? 2 : 1;
  if (call.size() != count || (kCompares && !IsComparable(*call.arguments.back().type)))
    return call.Mismatch();
  const auto types = Map(call.arguments, [](const Argument& a) { return a.type; });
  return MakeAggregate(types, types[0],
                       {.make = [types] { return std::make_unique<Picker>(types, kPick); },
                        .is_order_sensitive = kPick == Pick::kFirst || kPick == Pick::kLast});
}

}  // namespace

FunctionPtr BindOnlyRow(const TypePtr& type) {
  BoundFunction only =
      MakeScalar({type, arrow::int64()}, type, Nulls::kHandled,
                 [](std::span<const Vector> arguments, size_t size) -> Result<Vector> {
                   for (size_t row = 0; row < size; ++row) {
                     if (arguments[1].IsNull(row) || arguments[1].At<int64_t>(row) <= 1) continue;
                     return Error(ErrorCode::kTooManyRows,
                                  "a subquery that is used as a value gave more than one row")
                         .Hint("aggregate its rows, or add LIMIT 1")
                         .ToStatus();
                   }
                   return arguments[0];
                 });
  only.name = "only_row";
  only.can_fail = true;
  return std::make_shared<const BoundFunction>(std::move(only));
}

void RegisterPickingAggregates(FunctionRegistry* r) {
  r->BeginCategory("Aggregates that pick a row", FunctionKind::kAggregate);
  r->Add({"first", "first(x)", "The value in the first row, even if NULL.",
          "first(x ORDER BY x DESC) FROM range(4) t(x)", "3"},
         BindPick<Pick::kFirst>);
  r->Add({"last", "last(x)", "The value in the last row, even if NULL.",
          "last(x) FROM range(4) t(x)", "3"},
         BindPick<Pick::kLast>);
  r->Add({"any_value arbitrary", "any_value(x)", "Some value that is not NULL.",
          "any_value(nullif(x, 0)) FROM range(2) t(x)", "1"},
         BindPick<Pick::kFirstNotNull>);
  r->Add({"arg_min min_by argmin", "arg_min(x, key)", "`x` in the row of the smallest key.",
          "arg_min(x, -x) FROM range(4) t(x)", "3"},
         BindPick<Pick::kLeast>);
  r->Add({"arg_max max_by argmax", "arg_max(x, key)", "`x` in the row of the largest key.",
          "arg_max(x, -x) FROM range(4) t(x)", "0"},
         BindPick<Pick::kGreatest>);
}

}  // namespace bowstring
