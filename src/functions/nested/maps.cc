// Functions on maps.
#include "functions/coercion.h"
#include "functions/map_keys.h"
#include "functions/registry.h"
#include "functions/vectorize.h"
#include "vector/compare.h"
#include "vector/take.h"

namespace bowstring {
namespace {

Result<Vector> Zip(const LogicalType& type, const Vector& keys, const Vector& values, size_t size) {
  Vector maps = Vector::Allocate(PhysicalType::kList, size);
  maps.AddNullsOf(keys);
  maps.AddNullsOf(values);
  std::vector<RowIndex> key_rows, value_rows;
  for (size_t row = 0; row < size; ++row) {
    if (maps.IsNull(row)) continue;
    const ListRef a = keys.At<ListRef>(row), b = values.At<ListRef>(row);
    if (a.size != b.size) {
      return Error(ErrorCode::kInvalidArgument, "a map needs a value for each key")
          .Detail("the lists have ", a.size, " and ", b.size, " elements")
          .ToStatus();
    }
    maps.mutable_values<ListRef>()[row] = {static_cast<uint32_t>(key_rows.size()), a.size};
    CheckElementCount(key_rows.size() + a.size);
    CheckGrowth(key_rows, a.size);
    for (uint32_t i = 0; i < a.size; ++i) {
      key_rows.push_back(a.offset + i);
      value_rows.push_back(b.offset + i);
    }
  }
  Vector entries = Vector::Struct({Flatten(Take(keys.children()[0], key_rows)),
                                   Flatten(Take(values.children()[0], value_rows))},
                                  key_rows.size());
  return WithCheckedKeys(Vector::List(std::move(maps), std::move(entries)), type,
                         CastMode::kStrict);
}

Result<BoundFunction> BindMap(const CallSite& call) {
  if (call.size() == 0) {
    const LogicalType type = LogicalType::Map({}, {});
    return MakeScalar({}, type, Nulls::kHandled, [type](auto, size_t size) -> Result<Vector> {
      const Vector none = Flatten(Vector::Nulls(type.element(), 0));
      return Vector::List(Vector::Allocate(PhysicalType::kList, size), none);
    });
  }
  std::vector<LogicalType> lists;
  for (const Argument& argument : call.arguments) {
    lists.push_back(IsNull(argument.type) ? LogicalType::List({}) : argument.type);
    if (lists.back().id() != TypeId::kList) return call.Mismatch();
  }
  if (lists.size() != 2 || !IsComparable(lists[0])) return call.Mismatch();
  const LogicalType type = LogicalType::Map(lists[0].element(), lists[1].element());
  BoundFunction map = MakeScalar(lists, type, Nulls::kPropagate,
                                 [type](std::span<const Vector> arguments, size_t size) {
                                   return Zip(type, arguments[0], arguments[1], size);
                                 });
  map.can_fail = true;
  return map;
}

// The type of the first argument. A bare NULL counts as a map.
Result<LogicalType> MapType(const CallSite& call, size_t count) {
  if (call.size() != count) return call.Mismatch();
  if (IsNull(call.type(0))) return LogicalType::Map({}, {});
  if (call.type(0).id() != TypeId::kMap) return call.Mismatch();
  return LogicalType(call.type(0));
}

// A map from outside may have a key twice, and then neither value is the one.
Result<Vector> LookUpValues(const LogicalType& type, const Vector& maps, const Vector& wanted,
                            size_t size) {
  const Vector keys = FieldOf(maps.children()[0], 0);
  std::vector<RowIndex> rows(size, kNoRow);
  for (size_t row = 0; row < size; ++row) {
    if (maps.IsNull(row) || wanted.IsNull(row)) continue;
    const ListRef entries = maps.At<ListRef>(row);
    CountStep(entries.size);
    for (uint32_t i = entries.offset; i < entries.offset + entries.size; ++i) {
      if (CompareRows(keys, i, wanted, row) != 0) continue;
      if (rows[row] != kNoRow) return RepeatedKey(type, keys, i);
      rows[row] = i;
    }
  }
  return TakeOrNull(FieldOf(maps.children()[0], 1), rows);
}

Result<BoundFunction> BindMapValue(const CallSite& call) {
  ASSIGN_OR_RETURN(const LogicalType given, MapType(call, 2));
  ASSIGN_OR_RETURN(const LogicalType key,
                   ComparisonType(std::array{Argument{given.key()}, call.arguments[1]}));
  const LogicalType type = LogicalType::Map(key, given.value());
  return MakeScalar({type, key}, type.value(), Nulls::kPropagate,
                    [type](std::span<const Vector> arguments, size_t size) {
                      return LookUpValues(type, arguments[0], arguments[1], size);
                    });
}

// `field` is 0 for the keys and 1 for the values.
FunctionBinder ListOfEntries(int field) {
  return [field](const CallSite& call) -> Result<BoundFunction> {
    ASSIGN_OR_RETURN(const LogicalType type, MapType(call, 1));
    return MakeScalar({type}, LogicalType::List(type.element().field(field).type),
                      Nulls::kPropagate,
                      [field](std::span<const Vector> arguments, size_t) -> Result<Vector> {
                        const Vector maps = Flatten(arguments[0]);
                        return Vector::List(maps, Flatten(FieldOf(maps.children()[0], field)));
                      });
  };
}

}  // namespace

void RegisterMaps(FunctionRegistry* r) {
  r->BeginCategory("Maps");
  r->Add(
      {"map", "MAP {key: value, ...}; map(keys, values)",
       "A map. A key that is NULL or repeated is an error.", "MAP {'a': 1, 'b': 2}", "{a=1, b=2}"},
      BindMap);
  r->Add({"map_extract_value", "m[key]", "The value of a key, or NULL.", "MAP {'a': 1}['a']", "1"},
         BindMapValue);
  r->Add({"map_keys", "map_keys(m)", "The keys, as a list.", "map_keys(MAP {1: 'a', 2: 'b'})",
          "[1, 2]"},
         ListOfEntries(0));
  r->Add({"map_values", "map_values(m)", "The values, as a list.",
          "map_values(MAP {'a': 1, 'b': 2})", "[1, 2]"},
         ListOfEntries(1));
}

}  // namespace bowstring
