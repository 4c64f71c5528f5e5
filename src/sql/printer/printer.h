// From a plan, as the builder made it, back to SQL.
//
//   plan -> Unparser -> blocks, one for each SELECT -> Writer, which chooses the names -> text
//
// Everything in this folder reports a failure by throwing Failure.
#pragma once

#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "plan/plan_node.h"

namespace bowstring::printer {

// How FROM reaches a table.
struct TableSql {
  // What qualifies its columns if it has no alias. With a catalog, this is how it is written too.
  Qualifier name;
  // Otherwise: a path or a call.
  std::string text;
  // Nothing for a series, whose column is named like its relation.
  std::optional<std::vector<std::string>> columns;
};

// What the session that is to run the SQL calls a plan's data.
class Tables {
 public:
  virtual ~Tables() = default;

  // Or a plan of VALUES with the scan's ids, for data that has to be written out.
  virtual std::variant<TableSql, PlanPtr> Find(const plan::Scan& scan) const = 0;

  // Whether a DataFrame's view can be read by its name.
  virtual bool HasView(const TableSource& view) const = 0;

  virtual bool HidesTableFunction(const std::string& name) const = 0;
};

// `names` are those of the result's columns.
std::string PrintQuery(const PlanPtr& root, const std::vector<std::string>& names,
                       const Tables& tables, const BindContext& context);

// A constant that reads back as this value, of its type.
std::string PrintValue(const Value& value, const BindContext& context);

// Says that `what` cannot be written as SQL.
[[noreturn]] void Refuse(const std::string& what, const std::string& why,
                         const std::string& hint = "");

}  // namespace bowstring::printer
