// Aggregates that need all of a group's rows at once, and DISTINCT and ORDER BY for any aggregate.
#include <bit>
#include <cmath>
#include <mutex>
#include <numeric>

#include "common/collections.h"
#include "common/steps.h"
#include "functions/aggregate/accumulator.h"
#include "functions/registry.h"
#include "functions/vectorize.h"
#include "vector/column_builder.h"
#include "vector/compare.h"
#include "vector/hash.h"
#include "vector/take.h"

namespace bowstring {
namespace {

using Rows = std::vector<RowIndex>;

// Rows laid out group by group, each group's in the order they came.
struct Grouped {
  std::vector<Vector> columns;
  std::vector<ListRef> groups;
};

using Finisher = std::function<Result<Vector>(const Grouped&)>;

// Keeps every row with its group, and sorts them by group when first asked for a group's.
class Collector : public Accumulator {
 public:
  Collector(const std::vector<TypePtr>& types, Finisher finish) : finish_(std::move(finish)) {
    for (const TypePtr& type : types) columns_.emplace_back(*type);
  }

  void Resize(size_t groups) override { group_count_ = groups; }

  Status Update(std::span<const Vector> arguments, Selection groups) override {
    for (size_t i = 0; i < columns_.size(); ++i) columns_[i].Append(arguments[i]);
    AddGroups(groups);
    return Status::OK();
  }

  Status Merge(const Accumulator& other, Selection from, Selection to) override {
    const Grouped taken = static_cast<const Collector&>(other).Gather(from);
    for (size_t i = 0; i < columns_.size(); ++i) columns_[i].Append(taken.columns[i]);
    Rows groups;
    for (size_t i = 0; i < to.size(); ++i) groups.insert(groups.end(), taken.groups[i].size, to[i]);
    AddGroups(groups);
    return Status::OK();
  }

  Result<Vector> Finish(size_t first, size_t count) const override {
    Rows groups(count);
    std::iota(groups.begin(), groups.end(), first);
    return finish_(Gather(groups));
  }

  size_t bytes() const override {
    size_t bytes = group_of_.bytes() + ((group_of_.size() + group_count_) * sizeof(RowIndex));
    for (const ColumnBuilder& column : columns_) bytes += column.bytes();
    return bytes;
  }

 private:
  void SortByGroup() const {
    const std::scoped_lock lock(mutex_);
    if (by_group_) return;
    starts_.assign(group_count_ + 2, 0);
    const RowIndex* group_of = group_of_.View().values<RowIndex>();
    InSteps(group_of_.size(), [&](size_t begin, size_t end) {
      for (size_t row = begin; row < end; ++row) ++starts_[group_of[row] + 2];
    });
    std::partial_sum(starts_.begin(), starts_.end(), starts_.begin());
    const Buffer rows = Buffer::Of<RowIndex>(group_of_.size());
    InSteps(group_of_.size(), [&](size_t begin, size_t end) {
      for (size_t row = begin; row < end; ++row)
        rows.as<RowIndex>()[starts_[group_of[row] + 1]++] = row;
    });
    by_group_ = rows;
  }

  void AddGroups(Selection groups) {
    group_of_.Append(Vector::Wrap(PhysicalType::kUInt32, groups.size(), groups.data(), nullptr));
  }

  Grouped Gather(Selection groups) const {
    SortByGroup();
    Grouped grouped;
    Rows rows;
    for (const RowIndex group : groups) {
      const RowIndex size = starts_[group + 1] - starts_[group];
      grouped.groups.push_back({static_cast<uint32_t>(rows.size()), size});
      Extend(&rows, Selection(by_group_.as<RowIndex>() + starts_[group], size));
    }
    grouped.columns =
        Map(columns_, [&](const ColumnBuilder& column) { return Take(column.View(), rows); });
    return grouped;
  }

  Finisher finish_;
  std::vector<ColumnBuilder> columns_;
  ColumnBuilder group_of_{*arrow::uint32()};
  size_t group_count_ = 0;
  mutable std::mutex mutex_;
  mutable Rows starts_;
  mutable Buffer by_group_;
};

AggregateKernel Collecting(std::vector<TypePtr> kept, bool is_order_sensitive, Finisher finish,
                           FrameKernel over_frames = nullptr) {
  return {[kept = std::move(kept), finish = std::move(finish)] {
            return std::make_unique<Collector>(kept, finish);
          },
          is_order_sensitive, true, std::move(over_frames)};
}

Rows RowsWithValues(const Vector& values, ListRef group) {
  Rows rows;
  for (RowIndex row = group.offset; row < group.offset + group.size; ++row) {
    CountStep();
    if (!values.IsNull(row)) rows.push_back(row);
  }
  return rows;
}

auto Ascending(const Vector& values) {
  return [&values](RowIndex a, RowIndex b) {
    CountStep();
    return CompareRows(values, a, values, b) < 0;
  };
}

Result<BoundFunction> BindArrayAgg(const CallSite& call) {
  if (call.size() != 1) return call.Mismatch();
  return MakeAggregate({call.type(0)}, arrow::list(call.type(0)),
                       Collecting({call.type(0)}, true, [](const Grouped& rows) -> Result<Vector> {
                         Vector lists =
                             Vector::Uninitialized(PhysicalType::kList, rows.groups.size());
                         for (size_t i = 0; i < rows.groups.size(); ++i) {
                           lists.mutable_values<ListRef>()[i] = rows.groups[i];
                           if (rows.groups[i].size == 0) lists.SetNull(i);
                         }
                         return Vector::List(std::move(lists), rows.columns[0]);
                       }));
}

Result<BoundFunction> BindStringAgg(const CallSite& call) {
  if (call.size() != 1 && call.size() != 2) return call.Mismatch();
  Value separator = Value::String(",");
  if (call.size() == 2) {
    ASSIGN_OR_RETURN(separator, call.Constant(1, arrow::utf8()));
  }
  return MakeAggregate(
      std::vector(call.size(), arrow::utf8()), arrow::utf8(),
      Collecting({arrow::utf8()}, true, [separator](const Grouped& rows) {
        const MakingValues making;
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

Result<double> Fraction(const CallSite& call) {
  if (call.name == "median") return call.size() == 1 ? Result<double>(0.5) : call.Mismatch();
  if (call.size() != 2) return call.Mismatch();
  ASSIGN_OR_RETURN(const Value given, call.Constant(1, arrow::float64()));
  if (given.As<double>() >= 0 && given.As<double>() <= 1) return given.As<double>();
  return Error(ErrorCode::kInvalidArgument, "a quantile must be between 0 and 1").ToStatus();
}

// An aggregate whose result is the row that `choose` picks among a group's values.
Result<BoundFunction> Choosing(const CallSite& call, FrameKernel over_frames,
                               std::function<RowIndex(const Vector&, Rows&)> choose) {
  if (!IsComparable(*call.type(0))) return call.Mismatch();
  std::vector types(call.size(), arrow::float64());
  types[0] = call.type(0);
  return MakeAggregate(types, types[0],
                       Collecting(
                           {types[0]}, false,
                           [choose = std::move(choose)](const Grouped& grouped) -> Result<Vector> {
                             const Vector& values = grouped.columns[0];
                             return TakeOrNull(values, Map(grouped.groups, [&](ListRef group) {
                                                 Rows rows = RowsWithValues(values, group);
                                                 return rows.empty() ? kNoRow
                                                                     : choose(values, rows);
                                               }));
                           },
                           std::move(over_frames)));
}

Result<BoundFunction> BindDiscreteQuantile(const CallSite& call) {
  ASSIGN_OR_RETURN(const double fraction, Fraction(call));
  return Choosing(
      call, SlidingDiscreteQuantile(fraction), [fraction](const Vector& values, Rows& rows) {
        const auto nth = rows.begin() + static_cast<ptrdiff_t>(DiscreteRank(fraction, rows.size()));
        std::ranges::nth_element(rows, nth, Ascending(values));
        return *nth;
      });
}

double Interpolate(std::vector<double>& values, double fraction) {
  const auto less = [](double a, double b) {
    CountStep();
    return SqlLess(a, b);
  };
  const double position = fraction * static_cast<double>(values.size() - 1);
  const auto below = values.begin() + static_cast<ptrdiff_t>(position);
  std::ranges::nth_element(values, below, less);
  const double part = position - std::floor(position);
  return part == 0 ? *below
                   : std::lerp(*below, *std::min_element(below + 1, values.end(), less), part);
}

Result<BoundFunction> BindContinuousQuantile(const CallSite& call) {
  ASSIGN_OR_RETURN(const double fraction, Fraction(call));
  if (!IsNumeric(call.type(0)))
    return call.name == "median" ? BindDiscreteQuantile(call) : call.Mismatch();
  return MakeAggregate(
      std::vector(call.size(), arrow::float64()), arrow::float64(),
      Collecting(
          {arrow::float64()}, false,
          [fraction](const Grouped& rows) {
            ResultWriter<std::optional<double>> writer(rows.groups.size());
            const Vector& column = rows.columns[0];
            std::vector<double> values;
            for (size_t i = 0; i < rows.groups.size(); ++i) {
              values.clear();
              for (size_t row = rows.groups[i].offset, end = row + rows.groups[i].size; row < end;
                   ++row) {
                CountStep();
                if (!column.IsNull(row)) values.push_back(column.values<double>()[row]);
              }
              writer.Write(
                  i, values.empty() ? std::nullopt : std::optional(Interpolate(values, fraction)));
            }
            return writer.Finish({});
          },
          SlidingContinuousQuantile(fraction)));
}

Result<BoundFunction> BindMode(const CallSite& call) {
  if (call.size() != 1) return call.Mismatch();
  return Choosing(call, SlidingMode(), [](const Vector& values, Rows& rows) {
    std::ranges::sort(rows, Ascending(values));
    std::span<RowIndex> longest;
    for (auto run = rows.begin(); run != rows.end();) {
      const auto end = std::upper_bound(run, rows.end(), *run, Ascending(values));
      if (end - run > std::ssize(longest)) longest = {run, end};
      run = end;
    }
    return longest[0];
  });
}

// Keeps the first of each set of rows that are equal in `columns`.
void KeepDistinct(std::span<const Vector> columns, const std::vector<uint64_t>& hashes,
                  Rows* rows) {
  Rows table(std::bit_ceil((2 * rows->size()) + 1), kNoRow);
  std::erase_if(*rows, [&](RowIndex row) {
    CountStep();
    for (size_t slot = hashes[row];; ++slot) {
      RowIndex& seen = table[slot & (table.size() - 1)];
      if (seen == kNoRow) {
        seen = row;
        return false;
      }
      const auto equal = [&](const Vector& column) {
        return CompareRows(column, row, column, seen) == 0;
      };
      if (hashes[seen] == hashes[row] && std::ranges::all_of(columns, equal)) return true;
    }
  });
}

void SortRows(std::span<const Vector> keys, const std::vector<SortOrder>& order, Rows* rows) {
  std::ranges::stable_sort(*rows, [&](RowIndex a, RowIndex b) {
    CountStep();
    for (size_t i = 0; i < keys.size(); ++i) {
      if (const int sign = CompareInOrder(order[i], keys[i], a, keys[i], b)) return sign < 0;
    }
    return false;
  });
}

}  // namespace

int CompareInOrder(SortOrder order, const Vector& a, size_t a_row, const Vector& b, size_t b_row) {
  if (a.IsNull(a_row) != b.IsNull(b_row)) return a.IsNull(a_row) == order.nulls_first ? -1 : 1;
  return CompareRows(a, a_row, b, b_row) * (order.descending ? -1 : 1);
}

AggregateKernel WithModifiers(const BoundFunction& function, const std::vector<TypePtr>& types,
                              bool distinct, const std::vector<SortOrder>& order) {
  const auto inner = function.aggregate;
  if (!distinct && order.empty()) return *inner;
  return Collecting(
      types, inner->is_order_sensitive && order.empty(),
      [=](const Grouped& grouped) -> Result<Vector> {
        const auto arguments = std::span(grouped.columns).first(types.size() - order.size());
        std::vector<uint64_t> hashes(grouped.columns[0].size());
        if (distinct) HashRows(arguments, hashes.data());
        Rows all, groups, rows;
        for (size_t i = 0; i < grouped.groups.size(); ++i) {
          rows.resize(grouped.groups[i].size);
          std::iota(rows.begin(), rows.end(), grouped.groups[i].offset);
          if (!order.empty()) SortRows(std::span(grouped.columns).last(order.size()), order, &rows);
          if (distinct) KeepDistinct(arguments, hashes, &rows);
          Extend(&all, rows);
          groups.resize(all.size(), i);
        }
        const auto accumulator = inner->make();
        accumulator->Resize(grouped.groups.size());
        RETURN_IF_ERROR(accumulator->Update(
            Map(arguments, [&](const Vector& v) { return Take(v, all); }), groups));
        return accumulator->Finish(0, grouped.groups.size());
      },
      (distinct && function.IsBuiltIn("count")) ? SlidingDistinctCount() : nullptr);
}

void RegisterCollectingAggregates(FunctionRegistry* r) {
  r->BeginCategory("Aggregates that keep every row", FunctionKind::kAggregate);
  r->Add({"array_agg list collect_list", "array_agg(x)", "The values as a list, NULLs included.",
          "array_agg(x ORDER BY x DESC) FROM range(3) t(x)", "[2, 1, 0]"},
         BindArrayAgg);
  r->Add({"string_agg listagg group_concat", "string_agg(x[, 'separator'])",
          "The values as one string, by default with commas.",
          "string_agg(x, '-') FROM range(3) t(x)", "0-1-2"},
         BindStringAgg);
  r->Add({"median", "median(x)", "The middle value; interpolated for numbers.",
          "median(x) FROM range(4) t(x)", "1.5"},
         BindContinuousQuantile);
  r->Add({"quantile_cont percentile_cont percentile",
          "quantile_cont(x, q); percentile_cont(q) WITHIN GROUP (ORDER BY x)",
          "The interpolated quantile, for `q` from 0 to 1.",
          "quantile_cont(x, 0.25) FROM range(4) t(x)", "0.75"},
         BindContinuousQuantile);
  r->Add(
      {"quantile_disc percentile_disc quantile approx_quantile",
       "quantile_disc(x, q); percentile_disc(q) WITHIN GROUP (ORDER BY x)",
       "The first value at or past the quantile.", "quantile_disc(x, 0.5) FROM range(4) t(x)", "1"},
      BindDiscreteQuantile);
  r->Add({"mode", "mode(x)", "The most frequent value; the smallest of several.",
          "mode(x % 3) FROM range(4) t(x)", "0"},
         BindMode);
}

}  // namespace bowstring
