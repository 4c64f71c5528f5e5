// What the files of JSON functions share.
#pragma once

#include <span>
#include <vector>

#include "functions/registry.h"
#include "functions/vectorize.h"

namespace bowstring::json {

using Arguments = std::span<const Vector>;

inline LogicalType JsonType() { return LogicalType(TypeId::kJson); }

// The type in which an argument is taken as a document. Text stays text, as the function parses it
// anyway, and a list, a struct or a map is converted.
Result<LogicalType> DocumentType(const CallSite& call, size_t index);
// The same for all arguments, of which there have to be `count`.
Result<std::vector<LogicalType>> DocumentTypes(const CallSite& call, size_t count);

// VARCHAR, or BIGINT for an array's index. `given` is an argument's type, or its elements'.
Result<LogicalType> PathType(const CallSite& call, const LogicalType& given);

// MakeScalar for a function that parses text, and so fails on text that is not JSON.
BoundFunction MakeParsing(std::vector<LogicalType> arguments, LogicalType result,
                          VectorFunction function, Nulls nulls = Nulls::kPropagate);

[[gnu::cold]] void RegisterQueries(FunctionRegistry* registry);
[[gnu::cold]] void RegisterWalks(FunctionRegistry* registry);
[[gnu::cold]] void RegisterContains(FunctionRegistry* registry);
[[gnu::cold]] void RegisterStructure(FunctionRegistry* registry);
[[gnu::cold]] void RegisterTransforms(FunctionRegistry* registry);
[[gnu::cold]] void RegisterConstructors(FunctionRegistry* registry);
[[gnu::cold]] void RegisterMergePatch(FunctionRegistry* registry);
[[gnu::cold]] void RegisterCollectors(FunctionRegistry* registry);
[[gnu::cold]] void RegisterGroupStructure(FunctionRegistry* registry);

}  // namespace bowstring::json
