// Value numbering, as compilers do it: two computations get one number if they are the same
// operation on operands of the same numbers. That tells whether two plans mean the same, although
// their column ids and labels differ.
//
// A column has the number of the expression that computes it, with projections looked through. So
// a column that nothing uses makes no difference. The rows of a node have a number too, which
// covers whatever chooses, joins, groups or sorts them. Each scan of a table is numbered apart, by
// its position in the plan, which keeps the sides of a self-join distinct.
//
// Types count only where they change what an operation does. INTEGER and BIGINT are one here, and
// so are the casts between them.
#pragma once

#include <map>
#include <memory>
#include <string>
#include <unordered_map>
#include <vector>

#include "common/strings.h"
#include "plan/plan_node.h"

namespace bowstring {

using Number = size_t;

// Plans whose numbers are compared must share one.
class NumberTable {
 public:
  Number Of(std::string operation, const std::vector<Number>& operands = {});

 private:
  std::unordered_map<std::string, Number> numbers_;
};

// One version of a project: what its renamed things were called before, and its views' numbers.
class ProjectVersion {
 public:
  explicit ProjectVersion(NumberTable* numbers) : numbers_(numbers) {}

  void NoteTableRenamed(const Qualifier& from, const Qualifier& to);
  void NoteColumnRenamed(const Qualifier& table, const std::string& from, const std::string& to);
  std::string OriginalName(const Qualifier& table) const;
  std::string OriginalName(const Qualifier& table, const std::string& column) const;

  NumberTable& numbers() const { return *numbers_; }

 private:
  friend class ValueNumbering;

  NumberTable* numbers_;
  std::map<std::string, std::string> tables_;
  std::map<std::pair<std::string, std::string>, std::string> columns_;
  // That of the rows, and then one for each column.
  std::unordered_map<std::shared_ptr<const Table>, std::vector<Number>> views_;
};

// For one statement.
class ValueNumbering {
 public:
  explicit ValueNumbering(ProjectVersion* version) : version_(*version) {}

  // Numbers the plan's columns too.
  Number RowsOf(const PlanPtr& node);
  Number ValueOf(const ExprPtr& e);
  Number ValueOf(const SQLField& column);
  bool Knows(ColumnId column) const { return columns_.contains(column); }

  // For COPY FROM, whose scan has the table's names: what each of its columns is in the files.
  void set_file_columns(std::vector<std::string> columns) { file_columns_ = std::move(columns); }

  // The constants seen so far whose casts are sure to fail when they run.
  const std::vector<ExprPtr>& failing_casts() const { return failing_casts_; }

 private:
  using Numbers = std::vector<Number>;

  Number Of(std::string operation, const Numbers& operands = {}) {
    return version_.numbers().Of(std::move(operation), operands);
  }
  Number NextScan() { return Of(Concat("scan ", depth_, " ", scans_++)); }
  Numbers ColumnsOf(const PlanPtr& node);
  void Define(const std::vector<Computed>& columns, Number rows);
  const Numbers& NumbersOfView(const plan::Scan& scan);

  Number Rows(const plan::Scan& scan, const PlanNode& node);
  Number Rows(const plan::Values& values, const PlanNode& node);
  Number Rows(const plan::Filter& filter, const PlanNode& node);
  Number Rows(const plan::Project& project, const PlanNode& node);
  Number Rows(const plan::Alias& alias, const PlanNode& node);
  Number Rows(const plan::Join& join, const PlanNode& node);
  Number Rows(const plan::Aggregate& aggregate, const PlanNode& node);
  Number Rows(const plan::Distinct& distinct, const PlanNode& node);
  Number Rows(const plan::Window& window, const PlanNode& node);
  Number Rows(const plan::Sort& sort, const PlanNode& node);
  Number Rows(const plan::Limit& limit, const PlanNode& node);
  Number Rows(const plan::SetOperation& operation, const PlanNode& node);
  Number Rows(const plan::Unnest& unnest, const PlanNode& node);
  Number Rows(const plan::With& with, const PlanNode& node);
  Number Rows(const plan::RecursiveCte& cte, const PlanNode& node);
  Number Rows(const plan::CteScan& scan, const PlanNode& node);

  Number SubqueryOf(const expr::Subquery& subquery);

  ProjectVersion& version_;
  std::unordered_map<ColumnId, Number> columns_;
  std::unordered_map<CteId, Number> ctes_;
  std::unordered_map<ExprPtr, Number> volatile_calls_;
  std::vector<ExprPtr> failing_casts_;
  std::vector<std::string> file_columns_;
  // A subquery counts its scans anew, so that it has one number wherever it is repeated.
  size_t depth_ = 0;
  size_t scans_ = 0;
};

}  // namespace bowstring
