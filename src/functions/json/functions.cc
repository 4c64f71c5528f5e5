#include "functions/json/functions.h"

#include <utility>

namespace bowstring {
namespace json {

Result<LogicalType> DocumentType(const CallSite& call, size_t index) {
  if (index >= call.size()) return call.Mismatch();
  const LogicalType& type = call.type(index);
  if (type.id() == TypeId::kJson || type.num_fields() > 0) return JsonType();
  if (IsTextual(type) || IsNull(type)) return LogicalType::Varchar();
  return call.Mismatch();
}

Result<std::vector<LogicalType>> DocumentTypes(const CallSite& call, size_t count) {
  if (call.size() != count) return call.Mismatch();
  std::vector<LogicalType> types(count);
  for (size_t i = 0; i < count; ++i) {
    ASSIGN_OR_RETURN(types[i], DocumentType(call, i));
  }
  return types;
}

Result<LogicalType> PathType(const CallSite& call, const LogicalType& given) {
  if (IsInteger(given)) return LogicalType::BigInt();
  if (IsTextual(given) || IsNull(given)) return LogicalType::Varchar();
  return call.Mismatch();
}

BoundFunction MakeParsing(std::vector<LogicalType> arguments, LogicalType result,
                          VectorFunction function, Nulls nulls) {
  BoundFunction bound =
      MakeScalar(std::move(arguments), std::move(result), nulls, std::move(function));
  bound.can_fail = true;
  return bound;
}

}  // namespace json

void RegisterJson(FunctionRegistry* registry) {
  registry->BeginCategory("JSON");
  json::RegisterQueries(registry);
  json::RegisterWalks(registry);
  json::RegisterContains(registry);
  json::RegisterStructure(registry);
  json::RegisterTransforms(registry);
  json::RegisterConstructors(registry);
  json::RegisterMergePatch(registry);
  registry->BeginCategory("Aggregates of JSON", FunctionKind::kAggregate);
  json::RegisterCollectors(registry);
  json::RegisterGroupStructure(registry);
}

}  // namespace bowstring
