// Values and types as SQL that reads back exactly.
#pragma once

#include <string>
#include <vector>

#include "syntax/expression.h"

namespace bowstring::printer {

syntax::NodePtr LiteralSyntax(const Value& value, const BindContext& context);

// Whether CAST can give just this type.
bool HasSqlName(const LogicalType& type, const BindContext& context);

// Refuses a type that has no name in SQL.
syntax::NodePtr CastSyntax(syntax::NodePtr operand, const LogicalType& type,
                           const BindContext& context, CastMode mode = CastMode::kStrict);

// Refuses a name that one of the session's functions has taken.
syntax::NodePtr BuiltInCall(const std::string& name, syntax::NodeList arguments,
                            const BindContext& context);

syntax::NodePtr StructSyntax(const LogicalType& type, syntax::NodeList fields);

// Values of other types that are easier to write and convert to this one, the plainest first.
std::vector<Value> PlainerValues(const Value& value, const BindContext& context);

bool IsHiddenByMacro(const std::string& name, const BindContext& context);

}  // namespace bowstring::printer
