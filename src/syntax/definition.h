// The syntax tree of the statements about macros, types, variables and prepared statements.
//
// What is kept for later statements is parsed a second time without spans. Its text is not theirs,
// and a fault without a span comes to point at the place that uses it.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "syntax/query.h"

namespace bowstring::ast {

enum class OnConflict : uint8_t;
struct Statement;

struct MacroParameter {
  Identifier name;
  std::optional<LogicalType> type;
  NodePtr default_value;  // Optional.
};

// Has an `expression`, or for a table macro a `query`.
struct MacroOverload {
  std::vector<MacroParameter> parameters;
  NodePtr expression;
  QueryPtr query;
  // For SHOW FUNCTIONS and messages: the parameters in their brackets, and the body.
  std::string parameters_text;
  std::string body_text;
  size_t tokens = 0;
};

struct CreateMacro {
  Name name;
  OnConflict on_conflict;
  std::vector<MacroOverload> written;
  std::vector<MacroOverload> kept;
};

// Has a `type`, or a query that gives the labels of an ENUM.
struct CreateType {
  Name name;
  OnConflict on_conflict;
  LogicalType type;
  QueryPtr labels;
};

// Each kind has names of its own.
enum class DefinitionKind : uint8_t { kMacro, kTableMacro, kType };

// Of kMacro, it drops a table macro if no scalar one has the name.
struct DropDefinition {
  DefinitionKind kind;
  bool if_exists = false;
  std::vector<Name> names;
};

// SET VARIABLE, or, without a value, RESET VARIABLE.
struct SetVariable {
  Identifier name;
  NodePtr value;
};

// PREPARE, or, without the statements, DEALLOCATE.
struct Prepare {
  Identifier name;
  std::shared_ptr<const Statement> written;
  std::shared_ptr<const Statement> kept;
};

// EXECUTE. The arguments are named as parameters are: "1", "2" and so on, or in lower case.
struct ExecutePrepared {
  Identifier name;
  std::vector<std::pair<std::string, NodePtr>> arguments;
};

struct ShowFunctions {
  std::optional<std::string> pattern;
};

}  // namespace bowstring::ast
