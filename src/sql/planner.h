// From a query's syntax tree to a relation, through the builder.
#pragma once

#include <functional>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "binder/builder.h"
#include "sql/table_resolver.h"
#include "syntax/query.h"

namespace bowstring {

// Knows what the names of tables mean: CTEs, and what a FROM exposes. The builder knows columns.
class SqlPlanner {
 public:
  SqlPlanner(TableResolver* resolver, Environment environment);
  SqlPlanner(const SqlPlanner&) = delete;
  SqlPlanner& operator=(const SqlPlanner&) = delete;
  ~SqlPlanner() = default;

  // `value_types`, for INSERT, are the types that the cells of a plain VALUES are meant to have.
  Result<Relation> Plan(const ast::Query& query, Binder* outer = nullptr,
                        const std::vector<LogicalType>& value_types = {});

  // The same for a query whose columns go by position, so that a trace needs none of their labels.
  Result<Relation> PlanUnlabelled(const ast::Query& query, Binder* outer = nullptr,
                                  const std::vector<LogicalType>& value_types = {});

  const Environment& environment() const { return environment_; }

  // table_operators.cc. A PIVOT's ValueFinder.
  Result<std::optional<std::vector<Value>>> FindValues(PlanPtr plan);

  // The rest are for the statements that change a table.

  // Calls `body` with the CTEs of `with`, which may be null, in scope.
  Result<Relation> PlanWith(const ast::Query* with, const std::function<Result<Relation>()>& body);
  Result<Relation> PlanReturning(const Relation& rows, const syntax::Select& list);

  // changed_tables.cc. `scan` is of the table that is written as `name`.
  Result<Relation> NameTarget(const Relation& scan, const Name& name,
                              const std::optional<Identifier>& alias);
  // The cross join, as if the target stood first in their FROM.
  Result<Relation> JoinToTarget(const Relation& target, std::span<const ast::TableRefPtr> tables);

 private:
  struct VisibleCte {
    Cte cte;
    Identifier written{};
    size_t reads = 0;
    // Set while the first part of a recursive CTE is planned, where it has no rows yet.
    bool unready = false;
    // Set while its step is planned, where its rows are those of one round.
    bool is_recursive = false;
    // Whether it is read as `recurring.name`.
    bool is_recurring = false;
  };

  struct Defining {
    std::string name;
    // Set if it has the form of a recursive one: the first name after its WITH.
    std::optional<Identifier> first_name;
  };

  // A name that a FROM item goes by.
  struct Exposed {
    Qualifier name;
    std::shared_ptr<const RelationNote> written;
  };

  struct FromItem {
    Relation relation;
    std::vector<Exposed> names;
  };

  // planner.cc
  Result<Relation> PlanQuery(const ast::Query& query, Binder* outer,
                             const std::vector<LogicalType>& value_types, bool needs_labels);
  // With a trace, a failure is noted, and gives a relation whose columns are not known.
  Result<Relation> Recover(Result<Relation> relation, std::string name = "") const;
  static Relation UnknownTable(std::string name);
  Result<Relation> PlanBody(const ast::Query& query, Binder* outer,
                            const std::vector<LogicalType>& value_types, bool needs_labels);
  // Adds them to `ctes_`.
  Status PlanCtes(const ast::Query& query, Binder* outer);
  Result<Cte> PlanCte(const ast::Cte& cte, const ast::Query& owner, Binder* outer);
  // What `body` plans, with the query's CTEs in reach.
  Result<Relation> WithCtes(const ast::Query& query, Binder* outer,
                            const std::function<Result<Relation>()>& body);
  // `own` is the CTE's place in `ctes_`.
  Result<Relation> PlanRecursive(const ast::Cte& cte, size_t own, Binder* outer);
  Result<Relation> PlanKeyedStep(const ast::Cte& cte, size_t own, const Relation& anchor,
                                 Binder* outer);

  Status CheckNoCteIsMeant(const PlanPtr& plan) const;

  // table_operators.cc
  Result<Relation> PlanTableOperator(const ast::Query& query, Binder* outer);

  // from.cc. `preceding` is the scope of the items to the left, which a lateral one sees.
  Result<Relation> PlanFrom(const std::vector<ast::TableRefPtr>& tables, Binder* outer);
  Result<FromItem> PlanTable(const ast::TableRef& table, Binder* outer, Binder* preceding);
  Result<FromItem> PlanWholeTable(const ast::TableRef& table, Binder* outer, Binder* preceding);
  Result<FromItem> JoinWith(FromItem left, const ast::TableRef& right, const JoinSpec& spec,
                            Binder* outer, Binder* preceding);
  Result<Relation> PlanDerived(const ast::TableRef& table, Binder* outer, Binder* preceding);
  // The columns of all that the FROM has, as far as they can be had without planning a query.
  void ListColumns(const ast::TableRef& table, std::vector<SQLField>* columns);
  std::shared_ptr<const RelationNote> Note(const Relation& relation, const ast::TableRef& table,
                                           bool is_aliased);
  // Null if the name is of none.
  VisibleCte* FindCte(const Name& name);
  void IndexTable(const ast::TableRef& table, Relation* rows);
  Result<Relation> PlanNamed(const Name& name);
  Result<Relation> PlanFunction(const ast::TableFunction& function, const ast::TableRef& table,
                                Binder* preceding);

  // table_macros.cc. Nothing if the function is no macro.
  Result<std::optional<Relation>> PlanMacro(const ast::TableFunction& function, Binder* preceding);

  TableResolver* resolver_;
  Environment environment_;
  QueryNotes notes_;
  // The CTEs whose definitions are being planned.
  std::vector<Defining> defining_;
  // The FROM that is being planned.
  std::span<const ast::TableRefPtr> from_;
  // Whether the item that is being planned is the right side of a RIGHT, FULL or ASOF join.
  bool forbids_lateral_ = false;
  // Innermost last.
  std::vector<VisibleCte> ctes_;
};

}  // namespace bowstring
