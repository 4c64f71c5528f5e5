#include "bowstring/logical_plan_builder.h"

#include "binder/builder.h"
#include "binder/keep_order.h"
#include "binder/column_origins.h"
#include "common/collections.h"
#include "common/limits.h"
#include "plan/plan_util.h"
#include "runtime/cancellation.h"

namespace bowstring {
namespace {

using syntax::NodeList;
using syntax::NodePtr;

NodeList Nodes(const std::vector<SelectItem>& items) {
  return Map(items, [](const SelectItem& item) { return item.expr.node(); });
}

NodePtr WithoutAlias(const NodePtr& item) {
  return item->As<syntax::Alias>() ? item->args[0] : item;
}

// A right side that uses the left's columns, through Outer, makes the join lateral.
Result<Relation> JoinFrames(const Builder& builder, const Relation& left,
                            const LogicalPlanBuilder& right, const JoinSpec& spec) {
  ASSIGN_OR_RETURN(Relation other, RelationOf(right));
  const Binder scope = builder.Scope(left.names, {"a join"});
  const bool is_lateral = !OuterReferences(other.plan).empty();
  ASSIGN_OR_RETURN(other, is_lateral ? scope.Enclose(other) : scope.Correlate(other));
  return builder.Join(left, other, spec, true);
}

// Selects all columns, with `item` in place of those that are `column`, or without them.
class ColumnEditor {
 public:
  explicit ColumnEditor(const Relation& input)
      : input_(input),
        items_(Map(input.names.fields(), [](const SQLField& f) { return ResolvedColumn(f); })) {}

  // A merged USING key and the side that it comes from are one column.
  Status Replace(const SQLField& column, const NodePtr& item) {
    bool is_visible = false;
    for (int i = 0; i < input_.names.num_fields(); ++i) {
      const SQLField& field = input_.names.field(i);
      if (field.id() != column.id()) continue;
      is_visible |= !field.reach().needs_qualifier;
      items_[i] = field.reach().needs_qualifier ? nullptr : item;
    }
    if (is_visible) return Status::OK();
    return Error(ErrorCode::kInvalidQuery, column.QualifiedName(),
                 " has been merged into the key of a join")
        .Hint("name the key without its qualifier")
        .ToStatus();
  }

  void Add(NodePtr item) { items_.push_back(std::move(item)); }

  Result<Relation> Finish(const Builder& builder) {
    std::erase(items_, nullptr);
    ASSIGN_OR_RETURN(Relation edited, builder.Select(input_, {.items = items_}));
    if (!edited.Visible().empty()) return edited;
    return Error(ErrorCode::kInvalidQuery, "no columns are left").ToStatus();
  }

 private:
  const Relation& input_;
  NodeList items_;
};

}  // namespace

LogicalPlanBuilder::LogicalPlanBuilder(const Result<LogicalPlan>& plan)
    : LogicalPlanBuilder(
          Surroundings::Start(plan.Map([](const LogicalPlan& given) { return given.relation(); }),
                              std::make_shared<const Surroundings>())) {}

LogicalPlanBuilder::LogicalPlanBuilder(Result<LogicalPlan> plan,
                                       std::shared_ptr<const Surroundings> surroundings)
    : plan_(std::move(plan)), surroundings_(std::move(surroundings)) {}

template <typename Step>
LogicalPlanBuilder LogicalPlanBuilder::Then(Step step) const {
  const Result<Relation> next = Guarded([&]() -> Result<Relation> {
    RETURN_IF_ERROR(plan_);
    const Relation& input = plan_->relation();
    // A step that is taken again for a query that runs is part of that query.
    const auto work = CurrentQuery::Get() == nullptr ? surroundings_->StartWork() : nullptr;
    const CurrentQuery current(work ? work.get() : CurrentQuery::Get());
    ColumnSet doubtful_handles(input.doubtful_handles.begin(), input.doubtful_handles.end());
    Environment environment = surroundings_->MakeEnvironment();
    environment.doubtful_handles = &doubtful_handles;
    ASSIGN_OR_RETURN(Relation output, Result<Relation>(step(Builder(environment), input)));
    output = KeepingOrder(input.plan, std::move(output));
    output.doubtful_handles.assign(doubtful_handles.begin(), doubtful_handles.end());
    return output;
  });
  return Surroundings::Start(next, surroundings_);
}

LogicalPlanBuilder LogicalPlanBuilder::Values(const std::vector<std::vector<Expr>>& rows) {
  return LogicalPlanBuilder(LogicalPlan(Builder::OneRow()))
      .Then([&](const Builder& builder, const Relation&) {
        return builder.Values(Map(rows, [](const auto& row) {
          return Map(row, [](const Expr& e) { return e.node(); });
        }));
      });
}

Result<SQLField> LogicalPlanBuilder::Resolve(const SelectItem& column) const {
  RETURN_IF_ERROR(plan_);
  const Environment environment = surroundings_->MakeEnvironment();
  const Relation& input = plan_->relation();
  Binder scope = Builder(environment).Scope(input.names, {"a column's name"}, {input.plan});
  ASSIGN_OR_RETURN(const Reference found,
                   Guarded([&] { return scope.BindReference(column.expr.node()); }));
  if (found.field && found.field->reach().origin && found.expr->Is<expr::Column>())
    return *found.field;
  return Error(ErrorCode::kInvalidQuery, column.expr.ToString(), " is not a column").ToStatus();
}

Expr LogicalPlanBuilder::Handle(std::string_view name) const {
  const Result<SQLField> field = Resolve(Expr::Column({std::string(name)}));
  if (!field.ok()) return Expr(syntax::Make(syntax::Invalid{field.status()}));
  return Expr(syntax::Make(syntax::Handle{field->reach().origin, field->name()}));
}

Expr LogicalPlanBuilder::Outer(const SelectItem& column) const {
  const Result<SQLField> field = Resolve(column);
  if (!field.ok()) return Expr(syntax::Make(syntax::Invalid{field.status()}));
  return Expr(ResolvedColumn(
      SQLField(field->field()->WithNullable(true), nullptr, field->reach().origin->id)));
}

LogicalPlanBuilder LogicalPlanBuilder::Alias(std::string alias,
                                             std::vector<std::string> column_names) const {
  return Then([&](const Builder&, const Relation& input) -> Result<Relation> {
    if (alias.empty())
      return Error(ErrorCode::kInvalidArgument, "an alias cannot be empty").ToStatus();
    const auto earlier = input.names.num_fields() > 0 ? input.names.field(0).qualifier() : nullptr;
    return Builder::Alias(input,
                          {.table = std::move(alias), .hides = earlier ? earlier->table : ""},
                          ToName(std::move(column_names)));
  });
}

LogicalPlanBuilder LogicalPlanBuilder::Project(const std::vector<SelectItem>& items) const {
  return Then([&](const Builder& builder, const Relation& input) {
    return builder.Select(input, {.items = Nodes(items)});
  });
}

LogicalPlanBuilder LogicalPlanBuilder::Filter(const Expr& condition) const {
  return Then([&](const Builder& builder, const Relation& input) {
    return builder.Filter(input, condition.node());
  });
}

LogicalPlanBuilder LogicalPlanBuilder::WithColumn(std::string_view name, const Expr& value) const {
  return Then([&](const Builder& builder, const Relation& input) -> Result<Relation> {
    ASSIGN_OR_RETURN(const Name parts, ParseName(name));
    ASSIGN_OR_RETURN(const auto match, LookUp(input.names, parts));
    const NodePtr named = value.As(parts.back().text).node();
    if (const auto* invalid = named->As<syntax::Invalid>()) return invalid->status;
    ColumnEditor editor(input);
    if (!match && parts.size() == 1) {
      editor.Add(named);
    } else {
      ASSIGN_OR_RETURN(const SQLField column, Resolve(Col(name)));
      RETURN_IF_ERROR(editor.Replace(
          column, syntax::Make(syntax::Alias{{column.name()}, std::make_shared<SQLField>(column)},
                               named->args)));
    }
    return editor.Finish(builder);
  });
}

LogicalPlanBuilder LogicalPlanBuilder::Rename(const SelectItem& column,
                                              std::string new_name) const {
  return Then([&](const Builder& builder, const Relation& input) -> Result<Relation> {
    ASSIGN_OR_RETURN(const SQLField field, Resolve(column));
    ColumnEditor editor(input);
    RETURN_IF_ERROR(editor.Replace(
        field, syntax::Make(syntax::Alias{{std::move(new_name)}, std::make_shared<SQLField>(field)},
                            {column.expr.node()})));
    return editor.Finish(builder);
  });
}

LogicalPlanBuilder LogicalPlanBuilder::Drop(const std::vector<SelectItem>& columns) const {
  return Then([&](const Builder& builder, const Relation& input) -> Result<Relation> {
    ColumnEditor editor(input);
    for (const SelectItem& column : columns) {
      ASSIGN_OR_RETURN(const SQLField field, Resolve(column));
      RETURN_IF_ERROR(editor.Replace(field, nullptr));
    }
    return editor.Finish(builder);
  });
}

LogicalPlanBuilder LogicalPlanBuilder::Join(const LogicalPlanBuilder& right, const Expr& condition,
                                            JoinType type) const {
  return Then([&](const Builder& builder, const Relation& left) {
    return JoinFrames(builder, left, right, {type, condition.node()});
  });
}

LogicalPlanBuilder LogicalPlanBuilder::JoinUsing(const LogicalPlanBuilder& right,
                                                 const std::vector<std::string>& keys,
                                                 JoinType type) const {
  return Then([&](const Builder& builder, const Relation& left) -> Result<Relation> {
    if (keys.empty())
      return Error(ErrorCode::kInvalidArgument, "a join on keys needs at least one").ToStatus();
    JoinSpec spec{type};
    for (const std::string& key : keys) {
      ASSIGN_OR_RETURN(const Name name, ParseName(key));
      if (name.size() > 1) {
        return Error(ErrorCode::kInvalidQuery, "the key ", key,
                     " has a qualifier, but names a column of both sides")
            .Hint("write the bare name, or join on a condition")
            .ToStatus();
      }
      spec.using_columns.push_back(name[0]);
    }
    return JoinFrames(builder, left, right, spec);
  });
}

LogicalPlanBuilder LogicalPlanBuilder::NaturalJoin(const LogicalPlanBuilder& right,
                                                   JoinType type) const {
  return Then([&](const Builder& builder, const Relation& left) {
    return JoinFrames(builder, left, right, {.type = type, .natural = true});
  });
}

LogicalPlanBuilder LogicalPlanBuilder::CrossJoin(const LogicalPlanBuilder& right) const {
  return Join(right, Expr(NodePtr()));
}

LogicalPlanBuilder LogicalPlanBuilder::Aggregate(const std::vector<SelectItem>& keys,
                                                 const std::vector<SelectItem>& aggregates) const {
  return Then([&](const Builder& builder, const Relation& input) {
    syntax::Select select{.items = Nodes(keys), .has_ordinals = false};
    select.group_by = {{.exprs = Map(select.items, WithoutAlias)}};
    Extend(&select.items, Nodes(aggregates));
    return builder.Select(input, select);
  });
}

LogicalPlanBuilder LogicalPlanBuilder::Aggregate(const std::vector<SelectItem>& keys,
                                                 const std::vector<std::vector<size_t>>& sets,
                                                 const std::vector<SelectItem>& aggregates) const {
  return Then([&](const Builder& builder, const Relation& input) -> Result<Relation> {
    syntax::Select select{.group_by = {{syntax::GroupingElement::Kind::kSets}},
                          .has_ordinals = false};
    // A key that several sets have is one column.
    Binder scope = builder.Scope(input.names, {"GROUP BY"});
    std::unordered_set<ExprPtr, ExprHash, ExprEqual> seen;
    for (const NodePtr& key : Nodes(keys)) {
      ASSIGN_OR_RETURN(const ExprPtr bound, scope.Bind(WithoutAlias(key)));
      if (seen.insert(bound).second) select.items.push_back(key);
    }
    RETURN_IF_ERROR(limits::kGroupingSets.Check(sets.size()));
    if (sets.empty())
      return Error(ErrorCode::kInvalidArgument, "there is no grouping set").ToStatus();
    for (const std::vector<size_t>& set : sets) {
      if (std::ranges::any_of(set, [&](size_t key) { return key >= keys.size(); }))
        return Error(ErrorCode::kInvalidArgument, "a grouping set has no such key").ToStatus();
      select.group_by[0].children.push_back(
          {.exprs = Map(set, [&](size_t key) { return WithoutAlias(keys[key].expr.node()); })});
    }
    Extend(&select.items, Nodes(aggregates));
    return builder.Select(input, select);
  });
}

LogicalPlanBuilder LogicalPlanBuilder::Unnest(const std::vector<SelectItem>& columns) const {
  return Then([&](const Builder& builder, const Relation& input) -> Result<Relation> {
    ColumnEditor editor(input);
    for (const SelectItem& column : columns) {
      ASSIGN_OR_RETURN(const SQLField list, Resolve(column));
      RETURN_IF_ERROR(editor.Replace(
          list, syntax::Make(syntax::Alias{{list.name()}, std::make_shared<SQLField>(list)},
                             {Call("unnest", {column.expr}).node()})));
    }
    return editor.Finish(builder);
  });
}

LogicalPlanBuilder LogicalPlanBuilder::DistinctOn(const std::vector<SelectItem>& keys,
                                                  const std::vector<SortKey>& order) const {
  return Then([&](const Builder& builder, const Relation& input) -> Result<Relation> {
    if (keys.empty()) return Error(ErrorCode::kInvalidArgument, "there is no key").ToStatus();
    return builder.Select(
        input, {.distinct_on = Nodes(keys), .items = {Expr::Star().node()}, .has_ordinals = false},
        {syntax::SortItems(order)});
  });
}

LogicalPlanBuilder LogicalPlanBuilder::Distinct() const {
  return Then([](const Builder&, const Relation& input) { return Builder::Distinct(input); });
}

LogicalPlanBuilder LogicalPlanBuilder::Sort(const std::vector<SortKey>& keys) const {
  return Then([&](const Builder& builder, const Relation& input) {
    return builder.Sort(input, syntax::SortItems(keys));
  });
}

LogicalPlanBuilder LogicalPlanBuilder::Limit(std::optional<int64_t> count, int64_t offset) const {
  return Then([&](const Builder& builder, const Relation& input) {
    return builder.Limit(input, count ? Expr(*count).node() : nullptr, Expr(offset).node());
  });
}

LogicalPlanBuilder LogicalPlanBuilder::Combine(SetOperator op, const LogicalPlanBuilder& other,
                                               bool all, bool by_name) const {
  return Then([&](const Builder& builder, const Relation& input) -> Result<Relation> {
    ASSIGN_OR_RETURN(Relation second, RelationOf(other));
    ASSIGN_OR_RETURN(second, builder.Scope({}, {"a set operation"}).Correlate(second));
    return builder.Combine(op, all, by_name, {input, second});
  });
}

}  // namespace bowstring
