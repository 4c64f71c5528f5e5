// Functions on structs. Where one changes the fields, a NULL struct counts as one of NULLs.
#include <algorithm>
#include <array>
#include <optional>
#include <unordered_set>

#include "common/collections.h"
#include "common/identifier.h"
#include "functions/cast.h"
#include "functions/coercion.h"
#include "functions/nested/list_util.h"
#include "types/coercion.h"
#include "vector/compare.h"

namespace bowstring {
namespace {

bool IsStructArgument(const Argument& argument) { return argument.type.id() == TypeId::kStruct; }

// The type of the first of `count` arguments. A bare NULL stays what it is, and so has no fields.
Result<LogicalType> StructTypeOf(const CallSite& call, size_t count) {
  if (call.size() != count || !(IsStructArgument(call.arguments[0]) || IsNull(call.type(0))))
    return call.Mismatch();
  return LogicalType(call.type(0));
}

BoundFunction AlwaysNull(const CallSite& call) {
  return MakeScalar(Map(call.arguments, [](const Argument& a) { return a.type; }), LogicalType(),
                    Nulls::kPropagate,
                    [](Arguments, size_t size) { return Vector::Nulls(LogicalType(), size); });
}

bool HasNullArgument(const CallSite& call) {
  return std::ranges::any_of(call.arguments, IsNull, &Argument::type);
}

BoundFunction FieldGetter(const LogicalType& type, const LogicalType& key, int index) {
  return MakeScalar({type, key}, type.field(index).type, Nulls::kPropagate,
                    [index](Arguments arguments, size_t) { return FieldOf(arguments[0], index); });
}

Result<BoundFunction> BindFieldAt(const CallSite& call) {
  ASSIGN_OR_RETURN(const LogicalType type, StructTypeOf(call, 2));
  if (HasNullArgument(call)) return AlwaysNull(call);
  ASSIGN_OR_RETURN(const Value given, call.Constant(1, LogicalType::BigInt()));
  const int64_t position = given.As<int64_t>();
  if (position < 1 || position > type.num_fields()) {
    return Error(ErrorCode::kUnknownField, type.name(), " has no field at position ", position)
        .ToStatus();
  }
  return FieldGetter(type, LogicalType::BigInt(), static_cast<int>(position - 1));
}

Result<BoundFunction> BindFieldByKey(const CallSite& call) {
  ASSIGN_OR_RETURN(const LogicalType type, StructTypeOf(call, 2));
  if (HasNullArgument(call) || IsUnnamedStruct(type)) return BindFieldAt(call);
  if (!IsTextual(call.type(1))) {
    return Error(ErrorCode::kTypeMismatch, "the fields of ", type.name(), " are reached by name")
        .Hint("for a position, use struct_extract_at")
        .ToStatus();
  }
  ASSIGN_OR_RETURN(const Value name, call.Constant(1, LogicalType::Varchar()));
  const auto found = MatchStructFields(type, LogicalType::Struct({{std::string(name.text()), {}}}));
  if (!found || (*found)[0] < 0 || name.text().empty()) {
    return Error(ErrorCode::kUnknownField, Quoted(name.text()), " is not the name of one field of ",
                 type.name())
        .ToStatus();
  }
  return FieldGetter(type, LogicalType::Varchar(), (*found)[0]);
}

// Where a field of a result comes from.
struct FieldSource {
  size_t argument;
  int field;
};

std::vector<FieldSource> FieldsOfArgument(const CallSite& call, size_t argument) {
  std::vector<FieldSource> sources;
  for (int i = 0; i < call.type(argument).num_fields(); ++i) sources.push_back({argument, i});
  return sources;
}

Result<BoundFunction> GatherFields(const CallSite& call, const std::vector<FieldSource>& sources) {
  const auto fields =
      Map(sources, [&](FieldSource from) { return call.type(from.argument).field(from.field); });
  if (!std::ranges::all_of(call.arguments, IsStructArgument)) return call.Mismatch();
  const auto unnamed = std::ranges::count_if(call.arguments, IsUnnamedStruct, &Argument::type);
  if (unnamed > 0 && unnamed < std::ssize(call.arguments)) {
    return Error(ErrorCode::kTypeMismatch, call.name, " cannot mix fields with and without names")
        .ToStatus();
  }
  return MakeScalar(Map(call.arguments, [](const Argument& a) { return a.type; }),
                    LogicalType::Struct(fields), Nulls::kHandled,
                    [sources](Arguments arguments, size_t size) {
                      const auto take = [&](FieldSource from) {
                        return FieldOf(arguments[from.argument], from.field);
                      };
                      return Vector::Struct(Map(sources, take), size);
                    });
}

Result<BoundFunction> BindStructConcat(const CallSite& call) {
  if (call.size() == 0) return call.Mismatch();
  std::vector<FieldSource> sources;
  std::unordered_set<std::string> earlier;
  for (size_t i = 0; i < call.size(); ++i) {
    for (const LogicalType::Field& field : call.type(i).fields()) {
      if (field.name.empty() || !earlier.contains(FoldCase(field.name))) continue;
      return Error(ErrorCode::kDuplicateColumn, "field ", Quoted(field.name), " is given twice")
          .Hint("to replace a field, use struct_update")
          .ToStatus();
    }
    for (const LogicalType::Field& field : call.type(i).fields())
      earlier.insert(FoldCase(field.name));
    Extend(&sources, FieldsOfArgument(call, i));
  }
  return GatherFields(call, sources);
}

Result<BoundFunction> BindStructInsert(const CallSite& call) {
  if (call.size() != 2) return call.Mismatch();
  return BindStructConcat(call);
}

Result<BoundFunction> BindStructUpdate(const CallSite& call) {
  if (call.size() != 2 || !std::ranges::all_of(call.arguments, IsStructArgument) ||
      std::ranges::any_of(call.arguments, IsUnnamedStruct, &Argument::type))
    return call.Mismatch();
  const auto places = MatchStructFields(call.type(0), call.type(1));
  if (!places) {
    return Error(ErrorCode::kAmbiguousColumn, "cannot tell which fields of ", call.type(0).name(),
                 " to update")
        .Hint("spell each name as the struct does")
        .ToStatus();
  }
  std::vector<FieldSource> sources = FieldsOfArgument(call, 0);
  for (const FieldSource given : FieldsOfArgument(call, 1)) {
    const int place = (*places)[given.field];
    (place < 0 ? sources.emplace_back() : sources[place]) = given;
  }
  return GatherFields(call, sources);
}

Result<BoundFunction> BindStructKeys(const CallSite& call) {
  ASSIGN_OR_RETURN(const LogicalType type, StructTypeOf(call, 1));
  if (IsUnnamedStruct(type)) return call.Mismatch();
  ResultWriter<std::vector<std::string>> writer(1);
  writer.Write(0, Map(type.fields(), [](const LogicalType::Field& field) { return field.name; }));
  ASSIGN_OR_RETURN(const Vector names, writer.Finish({}));
  return MakeScalar({type}, LogicalType::List(LogicalType::Varchar()), Nulls::kPropagate,
                    [names](Arguments arguments, size_t size) {
                      Vector lists = Flatten(Vector::Constant(names, size));
                      lists.AddNullsOf(arguments[0]);
                      return lists;
                    });
}

Result<BoundFunction> BindStructValues(const CallSite& call) {
  ASSIGN_OR_RETURN(const LogicalType type, StructTypeOf(call, 1));
  if (IsNull(type)) return AlwaysNull(call);
  const auto unnamed = [](const auto& field) { return LogicalType::Field{"", field.type}; };
  return MakeScalar({type}, LogicalType::Struct(Map(type.fields(), unnamed)), Nulls::kPropagate,
                    [](Arguments arguments, size_t) { return Vector(arguments[0]); });
}

// A field, with the casts of it and of the wanted value to the type in which they compare.
struct ComparedField {
  int index;
  std::array<FunctionPtr, 2> casts;
};

// For each row, the position of the last field that is not distinct from the value, or 0.
Result<std::vector<int32_t>> FindFields(const std::vector<ComparedField>& fields,
                                        Arguments arguments, size_t size) {
  std::vector<int32_t> positions(size);
  for (const ComparedField& field : fields) {
    std::array sides = {Flatten(FieldOf(arguments[0], field.index)), arguments[1]};
    for (size_t i = 0; i < 2; ++i) {
      ASSIGN_OR_RETURN(sides[i], field.casts[i]->scalar->Evaluate({&sides[i], 1}, size));
    }
    const Vector matches = Compare(CompareOp::kNotDistinct, sides[0], sides[1]);
    for (size_t row = 0; row < size; ++row) {
      if (matches.At<uint8_t>(row) != 0) positions[row] = field.index + 1;
    }
  }
  return positions;
}

template <bool kGivesPosition>
Result<BoundFunction> BindStructSearch(const CallSite& call) {
  ASSIGN_OR_RETURN(const LogicalType type, StructTypeOf(call, 2));
  std::vector<ComparedField> fields;
  for (int i = 0; i < type.num_fields(); ++i) {
    const std::array sides = {Argument{type.field(i).type}, Argument{call.type(1)}};
    const Result<LogicalType> compared = ComparisonType(sides);
    if (!compared.ok()) continue;
    ComparedField& field = fields.emplace_back(ComparedField{i, {}});
    for (size_t side = 0; side < 2; ++side) {
      ASSIGN_OR_RETURN(field.casts[side],
                       BindCast(sides[side].type, *compared, CastMode::kStrict, call.context));
    }
  }
  using Writer = ResultWriter<std::conditional_t<kGivesPosition, int32_t, bool>>;
  return MakeScalar(
      {type, call.type(1)}, Writer::Type(), kGivesPosition ? Nulls::kHandled : Nulls::kPropagate,
      [fields](Arguments arguments, size_t size) -> Result<Vector> {
        ASSIGN_OR_RETURN(const auto positions, FindFields(fields, arguments, size));
        Writer writer(size);
        for (size_t row = 0; row < size; ++row) {
          writer.Write(row, positions[row]);
          const bool is_unknown = kGivesPosition ? positions[row] == 0 : arguments[1].IsNull(row);
          if (is_unknown || arguments[0].IsNull(row)) writer.vector().SetNull(row);
        }
        return writer.Finish({});
      });
}

}  // namespace

void RegisterStructs(FunctionRegistry* r) {
  r->BeginCategory("Structs");
  r->Add(
      {"struct_extract", "struct_extract(record, 'name'); row(a, ...)[position]",
       "A field by its name, or by its position if the fields have no names.", "row(7, 8)[2]", "8"},
      BindFieldByKey);
  r->Add({"struct_extract_at", "struct_extract_at(record, position)",
          "A field of any struct by its position.", "struct_extract_at({'a': 7, 'b': 8}, 2)", "8"},
         BindFieldAt);
  r->Add({"struct_insert", "struct_insert(record, name := x, ...); struct_insert(record, {...})",
          "With more fields at the end. Here and in the next two, a NULL struct has NULL fields.",
          "struct_insert({'a': 1}, b := 2)", "{'a': 1, 'b': 2}"},
         BindStructInsert);
  r->Add({"struct_update", "struct_update(record, name := x, ...); struct_update(record, {...})",
          "The same, but a field that is there already is replaced.",
          "struct_update({'a': 1, 'b': 2}, a := 0)", "{'a': 0, 'b': 2}"},
         BindStructUpdate);
  r->Add({"struct_concat", "struct_concat(record, ...)", "The fields of all, whose names differ.",
          "struct_concat({'a': 1}, {'b': 2})", "{'a': 1, 'b': 2}"},
         BindStructConcat);
  r->Add({"struct_keys", "struct_keys(record)", "The names of the fields, as a list.",
          "struct_keys({'a': 1, 'b': 2})", "['a', 'b']"},
         BindStructKeys);
  r->Add({"struct_values", "struct_values(record)", "The same struct without the names.",
          "struct_values({'a': 1, 'b': 2})", "(1, 2)"},
         BindStructValues);
  r->Add({"struct_contains struct_has", "struct_contains(record, x)",
          "Whether a field equals `x`. Those that cannot be compared with it are skipped.",
          "struct_contains(row('a', 2), 2)", "true"},
         BindStructSearch<false>);
  r->Add({"struct_position struct_indexof", "struct_position(record, x)",
          "The position of the last such field, or NULL. It finds a NULL too.",
          "struct_position(row(2, 'a', 2), 2)", "3"},
         BindStructSearch<true>);
}

}  // namespace bowstring
