#include "binder/frame_steps.h"

#include "binder/keep_order.h"
#include "binder/step_input.h"
#include "binder/summarize.h"
#include "common/collections.h"
#include "common/limits.h"
#include "plan/plan_util.h"

namespace bowstring {
namespace {

using syntax::NodeList;
using syntax::NodePtr;

NodeList Nodes(const std::vector<SelectItem>& items) {
  return Map(items, [](const SelectItem& item) { return item.expr.node(); });
}

class StepBinder {
 public:
  StepBinder(const Environment& environment, const Relation& input, const Relation* right,
             const ValueFinder& find_values)
      : builder_(environment),
        input_(input),
        over_{environment.context, builder_, input},
        right_(right),
        find_values_(find_values) {}

  // The steps that have files of their own.
  template <typename Step>
  Result<Relation> Bind(const Step& step) const {
    if constexpr (requires { BindOver(over_, step, *right_); }) {
      return BindOver(over_, step, *right_);
    } else {
      return BindOver(over_, step);
    }
  }

  Result<Relation> Bind(const PivotOptions& pivot) const {
    return BindOver(over_, pivot, find_values_);
  }

  Result<Relation> Bind(const step::Values& values) const {
    return builder_.Values(Map(values.rows, [](const auto& row) {
      return Map(row, [](const Expr& e) { return e.node(); });
    }));
  }

  Result<Relation> Bind(const step::Alias& alias) const {
    if (alias.name.empty())
      return Error(ErrorCode::kInvalidArgument, "an alias cannot be empty").ToStatus();
    const auto earlier =
        input_.names.num_fields() > 0 ? input_.names.field(0).qualifier() : nullptr;
    return Builder::Alias(input_, {.table = alias.name, .hides = earlier ? earlier->table : ""},
                          ToName(alias.columns));
  }

  Result<Relation> Bind(const step::Project& project) const {
    return builder_.Select(input_, {.items = Nodes(project.items)});
  }

  Result<Relation> Bind(const step::Filter& filter) const {
    return builder_.Filter(input_, filter.condition.node());
  }

  Result<Relation> Bind(const step::DropNulls& drop) const {
    ASSIGN_OR_RETURN(
        const NodeList columns,
        over_.Expand(drop.columns.empty() ? std::vector<SelectItem>{"*"} : drop.columns));
    const NodeList tests = Map(columns, [](const NodePtr& column) {
      return Expr(WithoutAlias(column)).IsNotNull().node();
    });
    const auto connective =
        drop.where == NullsIn::kAny ? syntax::Operator::kAnd : syntax::Operator::kOr;
    return builder_.Filter(input_, syntax::Make(connective, tests));
  }

  Result<Relation> Bind(const step::Aggregate& aggregate) const {
    syntax::Select select{.has_ordinals = false};
    ASSIGN_OR_RETURN(select.items, over_.Expand(aggregate.keys));
    select.group_by = {{.exprs = Map(select.items, WithoutAlias)}};
    RETURN_IF_ERROR(AddAggregates(aggregate.aggregates, &select));
    return builder_.Select(input_, select);
  }

  Result<Relation> Bind(const step::GroupingSets& grouping) const {
    syntax::Select select{.group_by = {{syntax::GroupingElement::Kind::kSets}},
                          .has_ordinals = false};
    const NodeList keys = Nodes(grouping.keys);
    // A key that several sets have is one column.
    Binder scope = builder_.Scope(input_.names, {.name = "GROUP BY", .keys = true});
    std::unordered_set<ExprPtr, ExprHash, ExprEqual> seen;
    for (const NodePtr& key : keys) {
      ASSIGN_OR_RETURN(const ExprPtr bound, scope.Bind(WithoutAlias(key)));
      if (seen.insert(bound).second) select.items.push_back(key);
    }
    RETURN_IF_ERROR(limits::kGroupingSets.Check(grouping.sets.size()));
    if (grouping.sets.empty())
      return Error(ErrorCode::kInvalidArgument, "there is no grouping set").ToStatus();
    for (const std::vector<size_t>& set : grouping.sets) {
      if (std::ranges::any_of(set, [&](size_t key) { return key >= keys.size(); }))
        return Error(ErrorCode::kInvalidArgument, "a grouping set has no such key").ToStatus();
      select.group_by[0].children.push_back(
          {.exprs = Map(set, [&](size_t key) { return WithoutAlias(keys[key]); })});
    }
    RETURN_IF_ERROR(AddAggregates(grouping.aggregates, &select));
    return builder_.Select(input_, select);
  }

  Result<Relation> Bind(const step::Distinct&) const { return Builder::Distinct(input_); }

  Result<Relation> Bind(const step::DistinctOn& distinct) const {
    if (distinct.keys.empty())
      return Error(ErrorCode::kInvalidArgument, "there is no key").ToStatus();
    return builder_.Select(input_,
                           {.distinct_on = Nodes(distinct.keys),
                            .items = {Expr::Star().node()},
                            .has_ordinals = false},
                           {syntax::SortItems(distinct.order)});
  }

  Result<Relation> Bind(const step::Sort& sort) const {
    std::vector<syntax::SortItem> keys;
    for (syntax::SortItem key : syntax::SortItems(sort.keys)) {
      ASSIGN_OR_RETURN(const NodeList columns, over_.Scope({"a sort key"}).ExpandColumns(key.expr));
      for (const NodePtr& column : columns) {
        key.expr = column;
        keys.push_back(key);
      }
    }
    return builder_.Sort(input_, keys);
  }

  Result<Relation> Bind(const syntax::Sample& sample) const {
    return InOrderOf(input_, [&](const Relation& rows) { return builder_.Sample(rows, sample); });
  }

  Result<Relation> Bind(const step::Limit& limit) const {
    return builder_.Limit(input_, limit.count ? Expr(*limit.count).node() : nullptr,
                          Expr(limit.offset).node());
  }

  Result<Relation> Bind(const step::SetOperation& set) const {
    ASSIGN_OR_RETURN(const Relation second,
                     builder_.Scope({}, {"a set operation"}).Correlate(*right_));
    return builder_.Combine(set.op, set.all, set.by_name, {input_, second});
  }

  Result<Relation> Bind(const step::Describe& describe) const {
    return Summarize(input_, describe.quantiles);
  }

  Result<Relation> Bind(const step::Summary&) const { return SummarizeWithQuartiles(input_); }

 private:
  // `select` has the keys as its items. A Selector among the aggregates leaves their columns out.
  Status AddAggregates(const std::vector<SelectItem>& aggregates, syntax::Select* select) const {
    const NodeList keys = select->items;
    for (const NodePtr& item : Nodes(aggregates)) {
      ASSIGN_OR_RETURN(const NodePtr columns, over_.Scope({"an aggregate"}).ColumnsIn(item));
      if (columns == nullptr || columns->As<syntax::Columns>()->chooser == nullptr) {
        select->items.push_back(item);
        continue;
      }
      std::vector<SQLField> others = input_.Visible();
      for (const NodePtr& key : keys) {
        const Result<SQLField> column = over_.Resolve(Expr(WithoutAlias(key)));
        if (column.ok()) std::erase_if(others, [&](auto& f) { return f.id() == column->id(); });
      }
      ASSIGN_OR_RETURN(const NodeList expanded,
                       builder_.Scope(SQLSchema(others), {"an aggregate"}).ExpandItem(item));
      Extend(&select->items, expanded);
    }
    return Status::OK();
  }

  Builder builder_;
  const Relation& input_;
  StepInput over_;
  const Relation* right_;
  const ValueFinder& find_values_;
};

}  // namespace

Result<Relation> BindStep(const FrameStep& step, Environment environment, const Relation& input,
                          const Relation* right, const ValueFinder& find_values) {
  ColumnSet doubtful_handles(input.doubtful_handles.begin(), input.doubtful_handles.end());
  environment.doubtful_handles = &doubtful_handles;
  const StepBinder binder(environment, input, right, find_values);
  ASSIGN_OR_RETURN(Relation output,
                   std::visit([&](const auto& node) { return binder.Bind(node); }, step.node));
  output = KeepingOrder(input.plan, std::move(output));
  output.doubtful_handles.assign(doubtful_handles.begin(), doubtful_handles.end());
  return output;
}

Environment EnvironmentWithoutSession() {
  Environment environment = Environment::InZone("UTC");
  environment.plan_subquery = [](const syntax::Query&, Binder*) -> Result<Relation> {
    return Error(ErrorCode::kInvalidQuery, "a subquery in SQL text needs a session's tables")
        .Hint("use a DataFrame, not a LogicalPlanBuilder")
        .ToStatus();
  };
  return environment;
}

Result<SQLField> ResolveColumn(const BindContext& context, const Relation& frame,
                               const SelectItem& column) {
  const auto not_a_column = [&] {
    return Error(ErrorCode::kInvalidQuery, column.expr.ToString(), " is not a column").ToStatus();
  };
  const auto refuse = [&](const auto&...) -> Result<Relation> { return not_a_column(); };
  const Environment environment{.context = context, .plan_subquery = refuse, .plan_apart = refuse};
  Binder scope = Builder(environment).Scope(frame.names, {"a column's name"}, {frame.plan});
  ASSIGN_OR_RETURN(const Reference found,
                   Guarded([&] { return scope.BindReference(column.expr.node()); }));
  if (found.field && found.field->reach().origin && found.expr->Is<expr::Column>())
    return *found.field;
  return not_a_column();
}

Expr HandleTo(const Result<SQLField>& column) {
  if (!column.ok()) return Expr(syntax::Make(syntax::Invalid{column.status()}));
  return Expr(syntax::Make(syntax::Handle{column->reach().origin, column->name()}));
}

Expr OuterReferenceTo(const Result<SQLField>& column) {
  if (!column.ok()) return Expr(syntax::Make(syntax::Invalid{column.status()}));
  return Expr(ResolvedColumn(
      SQLField(column->field()->WithNullable(true), nullptr, column->reach().origin->id)));
}

}  // namespace bowstring
