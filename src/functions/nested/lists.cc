// Functions on lists. Positions count from 1.

#include "common/collections.h"
#include "functions/aggregate/accumulator.h"
#include "functions/cast.h"
#include "functions/coercion.h"
#include "functions/registry.h"
#include "functions/vectorize.h"
#include "vector/compare.h"
#include "vector/take.h"

namespace bowstring {
namespace {

using Arguments = std::span<const Vector>;
using Rows = std::vector<RowIndex>;

// The type of the first argument, which is a list. A bare NULL counts as one.
Result<LogicalType> ListType(const CallSite& call, size_t count) {
  if (call.size() != count) return call.Mismatch();
  if (IsNull(call.type(0))) return LogicalType::List(LogicalType());
  if (call.type(0).id() != TypeId::kList) return call.Mismatch();
  return call.type(0);
}

bool IsOfMap(const CallSite& call) { return call.size() > 0 && call.type(0).id() == TypeId::kMap; }

bool AnyNull(Arguments arguments, size_t row) {
  return std::ranges::any_of(arguments, [&](const Vector& v) { return v.IsNull(row); });
}

// Lists of some of `elements`: `pick(row, &rows)` appends those of each row that has no NULL in
// `strict`.
template <typename Pick>
Vector PickLists(const Vector& elements, Arguments strict, size_t size, Pick pick) {
  Vector lists = Vector::Allocate(PhysicalType::kList, size);
  Rows rows;
  StepCounter steps;
  for (size_t row = 0; row < size; ++row) {
    const auto first = static_cast<uint32_t>(rows.size());
    if (AnyNull(strict, row)) {
      lists.SetNull(row);
    } else {
      pick(row, &rows);
      CheckElementCount(rows.size());
      CheckGrowth(rows, rows.size() - first);
      steps.Add(rows.size() - first);
    }
    lists.mutable_values<ListRef>()[row] = {first, static_cast<uint32_t>(rows.size() - first)};
  }
  return Vector::List(std::move(lists), Flatten(Take(elements, rows)));
}

void AppendRange(ListRef list, Rows* rows) {
  CheckGrowth(*rows, list.size);
  for (uint32_t i = 0; i < list.size; ++i) rows->push_back(list.offset + i);
}

Result<BoundFunction> BindListValue(const CallSite& call) {
  ASSIGN_OR_RETURN(const LogicalType type, CommonType(call.arguments));
  return MakeScalar(std::vector(call.size(), type), LogicalType::List(type), Nulls::kHandled,
                    [type](Arguments arguments, size_t size) -> Result<Vector> {
                      const Vector all =
                          arguments.empty() ? Vector::Nulls(type, 0) : Concatenate(arguments);
                      return PickLists(all, {}, size, [&](size_t row, Rows* rows) {
                        for (size_t i = 0; i < arguments.size(); ++i)
                          rows->push_back((i * size) + row);
                      });
                    });
}

Result<BoundFunction> BindExtract(const CallSite& call) {
  if (IsOfMap(call)) return FunctionRegistry::BuiltIn().Find("map_extract_value")->bind(call);
  ASSIGN_OR_RETURN(const LogicalType type, ListType(call, 2));
  return call.Choose(
      std::array{MakeScalar({type, LogicalType::BigInt()}, type.element(), Nulls::kPropagate,
                            [](Arguments arguments, size_t size) -> Result<Vector> {
                              Rows rows(size, kNoRow);
                              for (size_t row = 0; row < size; ++row) {
                                if (AnyNull(arguments, row)) continue;
                                const ListRef list = arguments[0].At<ListRef>(row);
                                const int64_t given = arguments[1].At<int64_t>(row);
                                const int64_t index = given < 0 ? given + list.size : given - 1;
                                if (index >= 0 && index < list.size)
                                  rows[row] = list.offset + index;
                              }
                              return TakeOrNull(arguments[0].children()[0], rows);
                            })});
}

Result<BoundFunction> BindSlice(const CallSite& call) {
  ASSIGN_OR_RETURN(const LogicalType type, ListType(call, 3));
  return call.Choose(std::array{MakeScalar(
      {type, LogicalType::BigInt(), LogicalType::BigInt()}, type, Nulls::kPropagate,
      [](Arguments arguments, size_t size) -> Result<Vector> {
        return PickLists(arguments[0].children()[0], arguments, size, [&](size_t row, Rows* rows) {
          const ListRef list = arguments[0].At<ListRef>(row);
          const auto position = [&](size_t i) {
            const int64_t given = arguments[i].At<int64_t>(row);
            return given < 0 ? given + list.size + 1 : given;
          };
          for (int64_t i = std::max<int64_t>(position(1), 1);
               i <= std::min<int64_t>(position(2), list.size); ++i) {
            rows->push_back(list.offset + i - 1);
          }
        });
      })});
}

Result<BoundFunction> BindLength(const CallSite& call) {
  ASSIGN_OR_RETURN(const LogicalType type,
                   IsOfMap(call) ? LogicalType(call.type(0)) : ListType(call, 1));
  return MakeScalar({type}, LogicalType::BigInt(), Nulls::kPropagate,
                    [](Arguments arguments, size_t size) {
                      return internal::ForEachRow<int64_t, ListRef>(
                          [](ListRef list) -> int64_t { return list.size; }, arguments, size,
                          std::index_sequence<0>());
                    });
}

template <bool kGivesPosition>
Result<BoundFunction> BindSearch(const CallSite& call) {
  ASSIGN_OR_RETURN(const LogicalType list_type, ListType(call, 2));
  ASSIGN_OR_RETURN(const LogicalType type,
                   ComparisonType(std::array{Argument{list_type.element()}, call.arguments[1]}));
  using Writer = ResultWriter<std::conditional_t<kGivesPosition, std::optional<int64_t>, bool>>;
  return MakeScalar(
      {LogicalType::List(type), type}, Writer::Type(), Nulls::kPropagate,
      [](Arguments arguments, size_t size) {
        Writer writer(size);
        StepCounter steps;
        for (size_t row = 0; row < size; ++row) {
          const ListRef list = arguments[0].At<ListRef>(row);
          std::optional<int64_t> found;
          for (uint32_t i = 0; i < list.size && !found; ++i, steps.Add(1)) {
            if (CompareRows(arguments[0].children()[0], list.offset + i, arguments[1], row) == 0)
              found = i + 1;
          }
          if constexpr (kGivesPosition)
            writer.Write(row, found);
          else
            writer.Write(row, found.has_value());
          if (AnyNull(arguments, row)) writer.vector().SetNull(row);
        }
        return writer.Finish({});
      });
}

// Joins two lists, or a list and the single element that argument kElementArgument is.
template <int kElementArgument>
Result<BoundFunction> BindConcat(const CallSite& call) {
  if (call.size() != 2) return call.Mismatch();
  std::vector<Argument> elements(call.arguments.begin(), call.arguments.end());
  for (int i = 0; i < 2; ++i) {
    if (i == kElementArgument || IsNull(call.type(i))) continue;
    if (call.type(i).id() != TypeId::kList) return call.Mismatch();
    elements[i] = {call.type(i).element()};
  }
  ASSIGN_OR_RETURN(const LogicalType type, CommonType(elements));
  std::vector types(2, LogicalType::List(type));
  if (kElementArgument >= 0) types[kElementArgument] = type;
  return MakeScalar(
      types, LogicalType::List(type), Nulls::kHandled,
      [](Arguments arguments, size_t size) -> Result<Vector> {
        std::array<Vector, 2> sources;
        for (int i = 0; i < 2; ++i)
          sources[i] = i == kElementArgument ? arguments[i] : arguments[i].children()[0];
        Vector lists = PickLists(Concatenate(sources), {}, size, [&](size_t row, Rows* rows) {
          for (int i = 0; i < 2; ++i) {
            if (i != kElementArgument && arguments[i].IsNull(row)) continue;
            ListRef list = i == kElementArgument ? ListRef{static_cast<uint32_t>(row), 1}
                                                 : arguments[i].At<ListRef>(row);
            list.offset += i * sources[0].size();
            AppendRange(list, rows);
          }
        });
        for (size_t row = 0; kElementArgument < 0 && row < size; ++row) {
          if (arguments[0].IsNull(row) && arguments[1].IsNull(row)) lists.SetNull(row);
        }
        return lists;
      });
}

// A function that drops or reorders the elements of each list.
FunctionBinder Rearranging(void (*rearrange)(const Vector& elements, Rows* rows)) {
  return [rearrange](const CallSite& call) -> Result<BoundFunction> {
    ASSIGN_OR_RETURN(const LogicalType type, ListType(call, 1));
    if (!IsComparable(type)) return call.Mismatch();
    return MakeScalar({type}, type, Nulls::kPropagate,
                      [rearrange](Arguments arguments, size_t size) -> Result<Vector> {
                        const Vector& elements = arguments[0].children()[0];
                        return PickLists(elements, arguments, size, [&](size_t row, Rows* rows) {
                          Rows own;
                          AppendRange(arguments[0].At<ListRef>(row), &own);
                          rearrange(elements, &own);
                          Extend(rows, own);
                        });
                      });
  };
}

void SortElements(const Vector& elements, Rows* rows) {
  StepCounter steps;
  std::ranges::stable_sort(*rows, [&](RowIndex a, RowIndex b) {
    steps.Add(1);
    return CompareRows(elements, a, elements, b) < 0;
  });
}

void KeepDistinct(const Vector& elements, Rows* rows) {
  std::erase_if(*rows, [&](RowIndex row) { return elements.IsNull(row); });
  SortElements(elements, rows);
  const auto repeats = std::ranges::unique(
      *rows, [&](RowIndex a, RowIndex b) { return CompareRows(elements, a, elements, b) == 0; });
  rows->erase(repeats.begin(), repeats.end());
  std::ranges::sort(*rows);
}

Result<BoundFunction> BindFlatten(const CallSite& call) {
  ASSIGN_OR_RETURN(const LogicalType type, ListType(call, 1));
  if (type.element().id() != TypeId::kList) return call.Mismatch();
  return MakeScalar({type}, type.element(), Nulls::kPropagate,
                    [](Arguments arguments, size_t size) -> Result<Vector> {
                      const Vector& inner = arguments[0].children()[0];
                      return PickLists(
                          inner.children()[0], arguments, size, [&](size_t row, Rows* rows) {
                            const ListRef outer = arguments[0].At<ListRef>(row);
                            for (uint32_t i = outer.offset; i < outer.offset + outer.size; ++i) {
                              if (!inner.IsNull(i)) AppendRange(inner.At<ListRef>(i), rows);
                            }
                          });
                    });
}

// Runs an aggregate with each list as a group. Further arguments are constants.
FunctionBinder Aggregating(std::string_view name, size_t count = 1) {
  return [=](const CallSite& call) -> Result<BoundFunction> {
    ASSIGN_OR_RETURN(const LogicalType type, ListType(call, count));
    std::vector<Argument> over_elements(call.arguments.begin(), call.arguments.end());
    over_elements[0] = {type.element()};
    ASSIGN_OR_RETURN(const FunctionPtr aggregate,
                     BindFunction(name, over_elements, {call.context.time_zone}));
    std::vector types = aggregate->argument_types;
    types[0] = LogicalType::List(types[0]);
    return MakeScalar(types, aggregate->result_type, Nulls::kPropagate,
                      [aggregate](Arguments arguments, size_t size) -> Result<Vector> {
                        Rows groups;
                        const Vector lists =
                            PickLists(arguments[0].children()[0], arguments, size,
                                      [&](size_t row, Rows* rows) {
                                        AppendRange(arguments[0].At<ListRef>(row), rows);
                                        groups.resize(rows->size(), row);
                                      });
                        const auto accumulator = aggregate->aggregate->make();
                        accumulator->Resize(size);
                        RETURN_IF_ERROR(accumulator->Update(lists.children(), groups));
                        return accumulator->Finish(0, size);
                      });
  };
}

// An aggregate of nothing is NULL, but nothing joined is the empty string.
Result<BoundFunction> BindJoin(const CallSite& call) {
  ASSIGN_OR_RETURN(const BoundFunction joined, Aggregating("string_agg", 2)(call));
  return MakeScalar(joined.argument_types, LogicalType::Varchar(), Nulls::kPropagate,
                    [kernel = joined.scalar](Arguments arguments, size_t size) -> Result<Vector> {
                      ASSIGN_OR_RETURN(const Vector texts, kernel->Evaluate(arguments, size));
                      Rows rows(size);
                      for (RowIndex row = 0; row < size; ++row)
                        rows[row] = texts.IsNull(row) && !AnyNull(arguments, row) ? size : row;
                      return Take(Concatenate(std::array{texts, Value::String("").vector()}), rows);
                    });
}

template <bool kIncludesStop>
Result<std::vector<int64_t>> Series(int64_t start, int64_t stop, int64_t step) {
  constexpr Int128 kLongest = 100'000'000;
  if (step == 0)
    return Error(ErrorCode::kInvalidArgument, "the step of a series cannot be zero").ToStatus();
  const Int128 steps = std::max<Int128>((Int128{stop} - start) / step, 0);
  if (steps > kLongest) {
    return Error(ErrorCode::kLimitExceeded, "the series is too long for a list")
        .Hint("in FROM, a series of constants can have any length, unless it is WITH ORDINALITY")
        .ToStatus();
  }
  std::vector<int64_t> values;
  CheckRoom(steps * sizeof(int64_t));
  values.reserve(steps + 1);
  StepCounter counter;
  for (Int128 at = start; (step > 0 ? at < stop : at > stop) || (kIncludesStop && at == stop);
       at += step, counter.Add(1)) {
    values.push_back(static_cast<int64_t>(at));
  }
  return values;
}

template <bool kIncludesStop>
std::vector<BoundFunction> SeriesOverloads() {
  return {
      Vectorize([](int64_t stop) { return Series<kIncludesStop>(0, stop, 1); }),
      Vectorize([](int64_t start, int64_t stop) { return Series<kIncludesStop>(start, stop, 1); }),
      Vectorize(Series<kIncludesStop>)};
}

}  // namespace

void RegisterNested(FunctionRegistry* r) {
  r->BeginCategory("Lists");
  r->Add({"list_value array list_pack", "[a, ...]; ARRAY[a, ...]", "A list.", "[1, NULL, 2.5]",
          "[1.0, NULL, 2.5]"},
         BindListValue);
  r->Add({"list_extract element_at array_extract", "l[n]",
          "Element `n`, from the end if negative, or NULL.", "[10, 20, 30][-1]", "30"},
         BindExtract);
  r->Add({"list_slice array_slice", "l[from:to]",
          "The elements between two positions, both included.", "[10, 20, 30][2:]", "[20, 30]"},
         BindSlice);
  r->Add({"array_length cardinality size", "array_length(l)",
          "The number of elements, or of a map's entries.", "array_length([1, NULL])", "2"},
         BindLength);
  r->Add({"list_contains array_contains list_has", "list_contains(l, x)",
          "Whether `x` is an element.", "list_contains([1, 2], 2)", "true"},
         BindSearch<false>);
  r->Add({"list_position array_position", "list_position(l, x)", "Where `x` first is, or NULL.",
          "list_position(['a', 'b'], 'b')", "2"},
         BindSearch<true>);
  r->Add({"list_concat array_concat array_cat", "list_concat(a, b)",
          "One list after the other. NULL only if both are.", "[1] || [2, 3]", "[1, 2, 3]"},
         BindConcat<-1>);
  r->Add({"list_append array_append", "list_append(l, x)", "With `x` at the end.",
          "list_append([1], 2)", "[1, 2]"},
         BindConcat<1>);
  r->Add({"list_prepend array_prepend", "list_prepend(x, l)", "With `x` at the start.",
          "list_prepend(0, [1])", "[0, 1]"},
         BindConcat<0>);
  r->Add({"list_sort array_sort sort_array", "list_sort(l)", "In ascending order, NULLs last.",
          "list_sort([2, NULL, 1])", "[1, 2, NULL]"},
         Rearranging(SortElements));
  r->Add({"list_reverse array_reverse", "list_reverse(l)", "Backwards.", "list_reverse([1, 2])",
          "[2, 1]"},
         Rearranging([](const Vector&, Rows* rows) { std::ranges::reverse(*rows); }));
  r->Add({"list_distinct array_distinct", "list_distinct(l)", "Without repeats and NULLs.",
          "list_distinct([2, 1, 2, NULL])", "[2, 1]"},
         Rearranging(KeepDistinct));
  r->Add({"flatten", "flatten(l)", "A list of lists as one list.", "flatten([[1], [2, 3]])",
          "[1, 2, 3]"},
         BindFlatten);
  r->Add({"array_to_string array_join", "array_to_string(l, 'separator')",
          "The elements as one string, skipping NULLs.", "array_to_string([1, 2], '-')", "1-2"},
         BindJoin);
  r->Add({"range", "range([start,] stop[, step])",
          "Integers before `stop`: a list, or in FROM a table.", "range(3)", "[0, 1, 2]"},
         SeriesOverloads<false>());
  r->Add({"generate_series sequence", "generate_series([start,] stop[, step])",
          "The same, `stop` included.", "generate_series(5, 1, -2)", "[5, 3, 1]"},
         SeriesOverloads<true>());
}

}  // namespace bowstring
