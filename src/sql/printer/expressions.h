// From a bound expression to the syntax that binds to it.
#pragma once

#include <optional>
#include <span>
#include <string>
#include <unordered_map>
#include <unordered_set>
#include <vector>

#include "plan/plan_node.h"
#include "syntax/expression.h"

namespace bowstring::printer {

class ExpressionWriter {
 public:
  // What it needs to know of the query that the expression stands in.
  class Place {
   public:
    virtual ~Place() = default;
    virtual Name NameOf(ColumnId id) = 0;
    virtual bool HasRelationNamed(const std::string& name) const = 0;
    // Without its parentheses.
    virtual std::string SubqueryText(const PlanPtr& plan) = 0;
  };

  ExpressionWriter(Place* place, const BindContext& context) : place_(*place), context_(context) {}

  syntax::NodePtr Write(const ExprPtr& e);
  std::string Text(const ExprPtr& e) { return syntax::Label(Write(e)); }

 private:
  using Operands = std::vector<ExprPtr>;

  syntax::NodeList WriteAll(std::span<const ExprPtr> operands);
  syntax::NodePtr WriteCall(const ExprPtr& e, const BoundFunction& function);
  syntax::NodePtr WriteRegistered(const ExprPtr& e, const BoundFunction& function,
                                  std::span<const ExprPtr> arguments, syntax::Call call);
  syntax::NodePtr WriteField(const ExprPtr& structure, int field);
  syntax::NodePtr WriteLambda(const ExprPtr& e);
  syntax::NodePtr WriteCase(const ExprPtr& e);
  syntax::NodePtr WriteOr(const ExprPtr& e);
  syntax::NodePtr WriteAggregate(const ExprPtr& e, const expr::Aggregate& aggregate);
  syntax::WindowSpec WriteWindow(const CallParts& parts, const expr::Window& window);
  std::vector<syntax::SortItem> WriteKeys(std::span<const ExprPtr> keys,
                                          const std::vector<SortOrder>& order);
  syntax::NodePtr WriteSubquery(const ExprPtr& e, const expr::Subquery& subquery);
  std::optional<Operands> SharedSubject(std::span<const ExprPtr> tests) const;

  Place& place_;
  const BindContext& context_;
  std::unordered_set<ExprPtr> volatile_calls_;
  // The names of the lambdas' parameters.
  std::unordered_map<ColumnId, std::string> parameters_;
};

}  // namespace bowstring::printer
