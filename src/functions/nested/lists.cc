// Making lists, and measuring them.
#include "common/collections.h"
#include "functions/coercion.h"
#include "functions/nested/list_util.h"
#include "functions/temporal/time_series.h"

namespace bowstring {
namespace {

template <bool kHasFixedSize>
Result<BoundFunction> BindListValue(const CallSite& call) {
  if (kHasFixedSize && call.size() == 0) return call.Mismatch();
  ASSIGN_OR_RETURN(const LogicalType type, CommonType(call.arguments));
  return MakeScalar(
      std::vector(call.size(), type), LogicalType::Array(type, kHasFixedSize ? call.size() : 0),
      Nulls::kHandled, [type](Arguments arguments, size_t size) -> Result<Vector> {
        const Vector all = arguments.empty() ? Vector::Nulls(type, 0) : Concatenate(arguments);
        return PickLists(all, {}, size, [&](size_t row, Rows* rows) {
          for (size_t i = 0; i < arguments.size(); ++i) rows->push_back((i * size) + row);
        });
      });
}

// Beyond the first dimension, only lists of a fixed size have one length.
Result<int64_t> LengthInDimension(const LogicalType& type, ListRef list, int64_t dimension) {
  if (dimension == 1) return list.size;
  const LogicalType* level = &type;
  for (int64_t i = 1; level->id() == TypeId::kList; ++i, level = &level->element()) {
    if (i == dimension && level->array_size() > 0) return level->array_size();
  }
  return Error(ErrorCode::kInvalidArgument, type.name(), " has no fixed length in dimension ",
               dimension)
      .ToStatus();
}

Result<BoundFunction> BindLength(const CallSite& call) {
  const bool is_of_map = call.size() == 1 && call.type(0).id() == TypeId::kMap;
  ASSIGN_OR_RETURN(const LogicalType type,
                   is_of_map ? LogicalType(call.type(0)) : ListTypeAt(call, 0));
  const auto length = [](Arguments arguments, size_t size) {
    return internal::ForEachRow<int64_t, ListRef>([](ListRef list) -> int64_t { return list.size; },
                                                  arguments, size, std::index_sequence<0>());
  };
  const auto in_dimension = [type](Arguments arguments, size_t size) {
    return internal::ForEachRow<Result<int64_t>, ListRef, int64_t>(
        std::bind_front(LengthInDimension, type), arguments, size, std::index_sequence<0, 1>());
  };
  const LogicalType count = LogicalType::BigInt();
  return call.Choose(
      std::array{MakeScalar({type}, count, Nulls::kPropagate, length),
                 Fallible(MakeScalar({type, count}, count, Nulls::kPropagate, in_dimension))});
}

template <bool kIncludesStop>
Result<std::vector<int64_t>> Series(int64_t start, int64_t stop, int64_t step) {
  if (step == 0)
    return Error(ErrorCode::kInvalidArgument, "the step of a series cannot be zero").ToStatus();
  const Int128 steps = std::max<Int128>((Int128{stop} - start) / step, 0);
  RETURN_IF_ERROR(CheckSeriesLength(steps));
  std::vector<int64_t> values;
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
  r->Add({"list_value array list_pack unpivot_list", "[a, ...]; ARRAY[a, ...]", "A list.",
          "[1, NULL, 2.5]", "[1.0, NULL, 2.5]"},
         BindListValue<false>);
  r->Add({"array_value", "array_value(a, ...)", "A list of a fixed size.",
          "typeof(array_value(1, 2))", "INTEGER[2]"},
         BindListValue<true>);
  r->Add({"array_length cardinality size", "array_length(l[, dimension])",
          "The number of elements, or of a map's entries. A dimension after the first must have a "
          "fixed size.",
          "array_length([1, NULL])", "2"},
         BindLength);
  r->Add({"range", "range([start,] stop[, step])",
          "Integers before `stop`: a list, or in FROM a table.", "range(3)", "[0, 1, 2]"},
         WithTimeSeries(SeriesOverloads<false>(), false));
  r->Add({"generate_series sequence", "generate_series([start,] stop[, step])",
          "The same, `stop` included.", "generate_series(5, 1, -2)", "[5, 3, 1]"},
         WithTimeSeries(SeriesOverloads<true>(), true));
}

}  // namespace bowstring
