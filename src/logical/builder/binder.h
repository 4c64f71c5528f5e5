// Turning written expressions into bound ones: the one place where names become ids.
#pragma once

#include <functional>
#include <map>
#include <string>
#include <unordered_map>
#include <vector>

#include "logical/lookup.h"
#include "logical/plan_util.h"
#include "logical/relation.h"
#include "logical/syntax.h"

namespace bowstring {

class Binder;

// What all scopes of a statement share.
struct Environment {
  BindContext context;
  std::map<std::string, Value> parameters;
  // Plans a subquery that sees `outer`.
  std::function<Result<Relation>(const syntax::Query&, Binder* outer)> plan_subquery;

  static Environment InZone(std::string time_zone);
};

// What the clause that is being bound may hold.
struct Clause {
  std::string_view name;
  bool aggregates = false;
  bool windows = false;
  bool unnest = false;
};

// Calls that a plan node of their own computes. An expression sees each as a column.
struct PendingCalls {
  std::vector<Computed> columns;
  ColumnSet ids;
  std::unordered_map<ExprPtr, size_t, ExprHash, ExprEqual> positions;

  // The same column for the same computation.
  ExprPtr Add(const ExprPtr& call, TypePtr type);
};

// An expression, and the column or struct field that it is, if it is no more than that.
struct Reference {
  ExprPtr expr;
  std::optional<SQLField> field;
};

// One scope: the columns of a FROM, and what the clauses over them have asked for so far.
class Binder {
 public:
  Binder(const Environment& environment, SQLSchema columns, Binder* outer, Clause clause)
      : environment_(environment), columns_(std::move(columns)), outer_(outer), clause_(clause) {}

  void Enter(Clause clause) { clause_ = clause; }

  Result<ExprPtr> Bind(const syntax::NodePtr& node);
  Result<ExprPtr> BindCondition(const syntax::NodePtr& node);
  Result<Reference> BindReference(const syntax::NodePtr& node);
  Result<Value> BindConstant(const syntax::NodePtr& node, const TypePtr& type = nullptr);

  // The columns of `*` or `t.*`, which may be a relation of an outer scope, or a struct.
  Result<syntax::NodeList> ExpandStar(const syntax::Node& star);

  // A copy of a DataFrame's plan, in which the outer columns that are of this scope are bound.
  Result<Relation> Correlate(const Relation& frame) const;

  // Makes a select alias the last resort for later names.
  void DefineAlias(const SQLField& field, ExprPtr expression);
  Status DefineWindow(const Identifier& name, const syntax::WindowSpec& spec);

  // Fails if a select item, reached by its alias or position, holds what this clause may not.
  Status CheckAllowed(const ExprPtr& item, Span span) const;

  const SQLSchema& columns() const { return columns_; }
  const BindContext& context() const { return environment_.context; }
  const PendingCalls& aggregates() const { return aggregates_; }
  const PendingCalls& windows() const { return windows_; }
  const PendingCalls& unnests() const { return unnests_; }
  // Each use of GROUPING, with its arguments as args. Its ids are among the aggregates'.
  const std::vector<Computed>& groupings() const { return groupings_; }

 private:
  using Args = std::vector<ExprPtr>;

  // binder.cc
  Result<ExprPtr> BindNode(const syntax::NodePtr& node);
  Result<Args> BindAll(const syntax::NodeList& nodes);
  Result<ExprPtr> BindOperator(syntax::Operator op, const syntax::Node& node);
  Result<ExprPtr> BindComparison(CompareOp op, const syntax::NodePtr& left,
                                 const syntax::NodePtr& right);
  Result<ExprPtr> BindIn(const syntax::NodeList& args);
  Result<ExprPtr> BindCase(const syntax::NodeList& args);
  Result<ExprPtr> BindStruct(const Name& names, const syntax::NodeList& values);
  Result<ExprPtr> BindSubquery(const syntax::Subquery& subquery, const syntax::Node& node);
  Result<Args> CastAll(Args args, const Result<TypePtr>& type) const;

  // bind_names.cc
  Result<Reference> BindName(NameParts name);
  Result<std::optional<Reference>> FindAlias(NameParts name, const Binder& user) const;
  std::vector<SQLSchema> Scopes() const;

  // bind_handles.cc
  Result<Reference> BindHandle(const syntax::Handle& handle);

  // bind_calls.cc
  Result<ExprPtr> BindCall(const syntax::Call& call, const syntax::Node& node);
  Result<ExprPtr> BindSpecialForm(const std::string& name, const syntax::Call& call,
                                  const syntax::Node& node);
  Result<ExprPtr> BindAggregateParts(const syntax::Call& call, const syntax::Node& node);
  Result<Binder*> AggregateOwner(const ExprPtr& call);
  Result<ExprPtr> BindWindow(const syntax::Call& call, const syntax::Node& node);
  Result<syntax::WindowSpec> Inherit(const syntax::WindowSpec& spec) const;
  Status BindFrame(const syntax::Frame& frame, expr::Window* window, Args* args);
  Status NotAllowed(std::string_view what, Span span) const;

  const Environment& environment_;
  SQLSchema columns_;
  Binder* outer_;
  Clause clause_;
  std::unordered_map<std::string, std::vector<Computed>> aliases_;
  std::unordered_map<std::string, syntax::WindowSpec> named_windows_;
  std::unordered_multimap<const ColumnOrigin*, int> by_origin_;
  // By their text.
  std::unordered_map<std::string, PlanPtr> subqueries_;
  PendingCalls aggregates_;
  PendingCalls windows_;
  PendingCalls unnests_;
  std::vector<Computed> groupings_;
};

// A type as SQL wrote it, where TIMESTAMPTZ is in the session's zone.
TypePtr InSessionZone(const TypePtr& type, const BindContext& context);

// A side of a USING key is an ordinary column once it has been picked out.
Reference Picked(const SQLField& field, Span span);

// The one field of a struct that `name` means.
Result<Reference> AccessField(const Reference& structure, const Identifier& name);

}  // namespace bowstring
