#include "bowstring/logical_plan_builder.h"

#include "common/collections.h"
#include "logical/builder/builder.h"

namespace bowstring {
namespace {

using syntax::NodeList;
using syntax::NodePtr;

NodeList Nodes(const std::vector<SelectItem>& items) {
  return Map(items, [](const SelectItem& item) { return item.expr.node(); });
}

// Gives each column an identity of this step's own, for handles.
Result<LogicalPlan> Stamped(const LogicalPlan& plan) {
  const Relation& relation = plan.relation();
  if (relation.plan->depth() > syntax::kMaxDepth) return syntax::TooDeep();
  const auto stamp = [](const SQLField& field) {
    SQLField::Reach reach = field.reach();
    auto origin = std::make_shared<ColumnOrigin>();
    if (reach.origin) origin->root = reach.origin->root;
    origin->parent = std::exchange(reach.origin, origin);
    return field.WithReach(std::move(reach));
  };
  return LogicalPlan(
      {relation.plan, SQLSchema(Map(relation.names.fields(), stamp), relation.names.metadata())});
}

// Selects all columns, with `item` in place of those that are `column`, or without them.
class ColumnEditor {
 public:
  explicit ColumnEditor(const Relation& input)
      : input_(input), items_(Map(input.names.fields(), [](const SQLField& f) {
          return syntax::Make(syntax::Resolved{f});
        })) {}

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

LogicalPlanBuilder::LogicalPlanBuilder(const Result<LogicalPlan>& plan, std::string time_zone)
    : plan_(plan.Map(Stamped)), time_zone_(std::move(time_zone)) {}

template <typename Step>
LogicalPlanBuilder LogicalPlanBuilder::Then(Step step) const {
  return LogicalPlanBuilder(Guarded([&]() -> Result<LogicalPlan> {
                              RETURN_IF_ERROR(plan_);
                              const Environment environment = Environment::InZone(time_zone_);
                              ASSIGN_OR_RETURN(Relation next,
                                               step(Builder(environment), plan_->relation()));
                              return LogicalPlan(std::move(next));
                            }),
                            time_zone_);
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
  const Environment environment = Environment::InZone(time_zone_);
  ASSIGN_OR_RETURN(const Reference found, Builder(environment)
                                              .Scope(plan_->relation().names, {"a column's name"})
                                              .BindReference(column.expr.node()));
  if (found.field && found.expr->Is<expr::Column>()) return *found.field;
  return Error(ErrorCode::kInvalidQuery, column.expr.ToString(), " is not a column").ToStatus();
}

Expr LogicalPlanBuilder::Handle(std::string_view name) const {
  const Result<SQLField> field = Resolve(Expr::Column({std::string(name)}));
  if (!field.ok()) return Expr(syntax::Make(syntax::Invalid{field.status()}));
  return Expr(syntax::Make(syntax::Handle{field->reach().origin, field->name()}));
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
          column, syntax::Make(syntax::Alias{{column.name()}, column}, named->args)));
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
        field, syntax::Make(syntax::Alias{{std::move(new_name)}, field}, {column.expr.node()})));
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
  return Then([&](const Builder& builder, const Relation& left) -> Result<Relation> {
    RETURN_IF_ERROR(right.plan_);
    return builder.Join(left, right.plan_->relation().Copy(), {type, condition.node()});
  });
}

LogicalPlanBuilder LogicalPlanBuilder::JoinUsing(const LogicalPlanBuilder& right,
                                                 const std::vector<std::string>& keys,
                                                 JoinType type) const {
  return Then([&](const Builder& builder, const Relation& left) -> Result<Relation> {
    RETURN_IF_ERROR(right.plan_);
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
    return builder.Join(left, right.plan_->relation().Copy(), spec);
  });
}

LogicalPlanBuilder LogicalPlanBuilder::CrossJoin(const LogicalPlanBuilder& right) const {
  return Join(right, Expr(NodePtr()));
}

LogicalPlanBuilder LogicalPlanBuilder::Aggregate(const std::vector<SelectItem>& keys,
                                                 const std::vector<SelectItem>& aggregates) const {
  return Then([&](const Builder& builder, const Relation& input) {
    syntax::Select select{.items = Nodes(keys), .group_by = {{}}};
    for (const NodePtr& key : select.items)
      select.group_by[0].exprs.push_back(key->As<syntax::Alias>() ? key->args[0] : key);
    Extend(&select.items, Nodes(aggregates));
    return builder.Select(input, select);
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
    RETURN_IF_ERROR(other.plan_);
    return builder.Combine(op, all, by_name, {input, other.plan_->relation().Copy()});
  });
}

}  // namespace bowstring
