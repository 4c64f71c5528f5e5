// The types in which the arguments of a call meet. Beyond what types/coercion.h allows, a string
// literal converts to any type, and a number literal to any that holds it.
#pragma once

#include <optional>
#include <span>

#include "functions/function.h"

namespace bowstring {

// The type that holds all of the values, for CASE, COALESCE, VALUES, USING and set operations.
// Fails with type_mismatch.
Result<LogicalType> CommonType(std::span<const Argument> arguments);

// The type in which to compare the values. A literal that fits another argument's type exactly
// takes that type, so that columns are compared as they are stored. A REAL and a decimal compare as
// REAL.
Result<LogicalType> ComparisonType(std::span<const Argument> arguments);

// The same for <, BETWEEN and the like. Fails where an ENUM would be compared as text, since its
// order is not the alphabet's.
Result<LogicalType> OrderingType(std::span<const Argument> arguments);

// How far the value is from `to`: 0 if it has that type, nothing if it needs an explicit cast.
std::optional<int> ImplicitCastCost(const Argument& argument, const LogicalType& to);

// The smallest decimal that holds an integer or decimal argument.
LogicalType AsDecimalType(const Argument& argument);

// Whether the cast would drop a field of a struct, at any depth.
bool LosesFields(const LogicalType& from, const LogicalType& to);

// Whether INSERT may store the value in a column of type `to`.
bool IsAssignable(const Argument& argument, const LogicalType& to);

}  // namespace bowstring
