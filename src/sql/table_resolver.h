// What the SQL planner needs of the world outside a query.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "binder/lookup.h"
#include "binder/relation.h"
#include "syntax/query.h"

namespace bowstring {

// Each result has ids of its own.
class TableResolver {
 public:
  virtual ~TableResolver() = default;

  // A table or view, qualified by its full name.
  virtual Result<Relation> OpenTable(NameParts name) = 0;

  // The same, or else one of the program's FallbackTables.
  virtual Result<Relation> OpenTableOrFallback(NameParts name) = 0;

  // Qualified by the file's stem.
  virtual Result<Relation> OpenFile(const std::string& path) = 0;

  // Such as read_csv or generate_series. The names of options are in lower case.
  virtual Result<Relation> CallTableFunction(const Identifier& call,
                                             const std::vector<Value>& arguments,
                                             const std::map<std::string, Value>& options) = 0;

  // A hint that these are about to be opened.
  virtual void OpenTogether(std::span<const ast::TableRefPtr> /*tables*/) {}

  // A row for each of the relation's columns, as DESCRIBE gives it.
  virtual Result<Relation> Describe(const Relation& relation) const = 0;

  // The values of a plan's one column, or nothing if the statement is only being checked.
  virtual Result<std::optional<std::vector<Value>>> RunWhilePlanning(const PlanPtr& plan) = 0;

  // Whether the program has a table function of this name, which hides a built-in one.
  virtual bool HasUserFunction(const std::string& name) const = 0;
};

}  // namespace bowstring
