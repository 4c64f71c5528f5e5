// Matching the columns of several queries: set operations, INSERT and CTEs.
#include <arrow/type.h>

#include "binder/advice/select_list.h"
#include "binder/builder.h"
#include "common/collections.h"
#include "common/limits.h"
#include "functions/coercion.h"
#include "types/collation.h"

namespace bowstring {
namespace {

using Columns = std::vector<ExprPtr>;

// The visible columns. One that is a literal is given as that, so that it can adapt its type.
Columns VisibleColumns(const Relation& relation) {
  const auto* project = relation.plan->As<plan::Project>();
  return Map(relation.Visible(), [&](const SQLField& field) {
    if (project == nullptr) return MakeColumn(field);
    const ExprPtr& source = project->columns[relation.plan->schema().IndexOf(field.id())].expr;
    return LiteralOf(source) != nullptr ? source : MakeColumn(field);
  });
}

Result<PlanPtr> CastColumns(const PlanPtr& input, const Columns& columns,
                            const std::vector<SQLField>& fields, const BindContext& context) {
  plan::Project project;
  for (size_t i = 0; i < fields.size(); ++i) {
    ASSIGN_OR_RETURN(const ExprPtr cast,
                     MakeCast(columns[i], LogicalType::Of(fields[i].type()), context));
    project.columns.push_back({fields[i].WithId(NewColumnId()), cast});
  }
  return PlanNode::Make(std::move(project), {input});
}

Status CheckWidths(size_t left, size_t right) {
  if (left == right) return Status::OK();
  return Error(ErrorCode::kInvalidQuery, "a query of ", left, " columns is combined with one of ",
               right)
      .ToStatus();
}

// Puts each input's columns in the order of the names of all, with NULL for those it lacks.
Result<std::vector<std::string>> AlignByName(const std::vector<Relation>& inputs,
                                             std::vector<Columns>* columns) {
  std::vector<SQLField> all;
  for (size_t input = 0; input < inputs.size(); ++input) {
    RETURN_IF_ERROR(CheckNoRepeats(inputs[input], ErrorCode::kAmbiguousColumn));
    ASSIGN_OR_RETURN(const Relation own, Builder::Alias(inputs[input], {}));
    const SQLSchema known(all);
    Columns aligned(all.size());
    for (int i = 0; i < own.names.num_fields(); ++i) {
      const Name name = {{own.names.field(i).name()}};
      ASSIGN_OR_RETURN(const auto match, LookUp(known, name));
      // Among columns that differ only in case, each keeps to its own spelling.
      if (match && (known.field(match->index).name() == name[0].text ||
                    own.names.IndicesNamed(name[0].text).size() == 1)) {
        aligned[match->index] = (*columns)[input][i];
      } else {
        all.push_back(own.names.field(i).WithReach({}));
        aligned.push_back((*columns)[input][i]);
      }
    }
    (*columns)[input] = std::move(aligned);
  }
  for (Columns& aligned : *columns) {
    aligned.resize(all.size());
    std::ranges::replace(aligned, nullptr, MakeLiteral(Value()));
  }
  return Map(all, [](const SQLField& field) { return field.name(); });
}

// The field of column `index`, if every input declares it alike; or else null.
std::shared_ptr<arrow::Field> SharedField(const std::vector<Relation>& inputs,
                                          const std::vector<Columns>& columns, size_t index) {
  std::shared_ptr<arrow::Field> shared;
  for (size_t i = 0; i < inputs.size(); ++i) {
    const auto* column = columns[i][index]->As<expr::Column>();
    if (column == nullptr) return nullptr;
    const SQLSchema& names = inputs[i].names;
    const auto& own = names.field(names.IndexOf(column->id)).field();
    shared = i == 0 ? own : CommonField(shared, *own);
    if (shared == nullptr) return nullptr;
  }
  return shared;
}

// Whether `plan` is such a union, and its columns are `fields` without a change.
bool IsUnionAs(const PlanPtr& plan, const Columns& columns, const std::vector<SQLField>& fields,
               SetOperator op, bool all) {
  const auto* earlier = plan->As<plan::SetOperation>();
  const auto type_of = [](const SQLField& field) { return field.logical_type(); };
  return op == SetOperator::kUnion && earlier != nullptr && earlier->op == op &&
         earlier->all == all &&
         std::ranges::equal(earlier->fields, columns,
                            [](const SQLField& own, const ExprPtr& e) {
                              return e->Is<expr::Column>() && e->As<expr::Column>()->id == own.id();
                            }) &&
         std::ranges::equal(earlier->fields, fields,
                            [&](auto& a, auto& b) { return type_of(a) == type_of(b); });
}

// INSERT also reads text and JSON as the column's type, which fails for a value that is none.
bool IsStorable(const Argument& value, const LogicalType& to) {
  const LogicalType& from = value.type;
  if (IsTextual(from) || to.id() == TypeId::kJson) return true;
  if (from.id() == TypeId::kBoolean && IsNumeric(to)) return true;
  if (IsInteger(from) && to.id() == TypeId::kBoolean) return true;
  return (IsTimestamp(from) && to.id() == TypeId::kTime) || IsAssignable(value, to);
}

std::vector<SQLField> NewRelation(const std::vector<SQLField>& like) {
  const auto nullable =
      Map(like, [](const SQLField& field) { return field.field()->WithNullable(true); });
  return SQLSchema::FromArrow(arrow::Schema(nullable)).fields();
}

}  // namespace

Result<Relation> Builder::Combine(SetOperator op, bool all, bool by_name,
                                  const std::vector<Relation>& inputs) const {
  std::vector<Columns> columns = Map(inputs, VisibleColumns);
  const std::vector<SQLField> first = inputs[0].Visible();
  std::vector<std::string> names = Map(first, [](const SQLField& field) { return field.name(); });
  if (by_name) {
    ASSIGN_OR_RETURN(names, AlignByName(inputs, &columns));
  }
  for (const Columns& own : columns) RETURN_IF_ERROR(CheckWidths(names.size(), own.size()));

  std::vector<SQLField> fields;
  const uint64_t relation = NewRelationId();
  // A set operation compares bytes, so the repeats of collated text are removed after it.
  bool is_collated = false;
  for (size_t i = 0; i < names.size(); ++i) {
    ASSIGN_OR_RETURN(
        const LogicalType type,
        CommonType(Map(columns, [&](const Columns& own) { return ArgumentOf(own[i]); })));
    if (op == SetOperator::kUnion && !all && IsCollated(type)) {
      is_collated = true;
    } else if (!all || op != SetOperator::kUnion) {
      RETURN_IF_ERROR(CheckComparable(type));
    }
    const auto origin = i < first.size() ? first[i].reach().origin : nullptr;
    const auto field = SharedField(inputs, columns, i);
    fields.push_back(SQLField(field ? field->WithName(names[i])->WithNullable(true)
                                    : arrow::field(names[i], type.ToArrow()))
                         .WithReach({relation, false, origin}));
  }
  std::vector<PlanPtr> plans(inputs.size());
  for (size_t i = 0; i < inputs.size(); ++i) {
    ASSIGN_OR_RETURN(plans[i],
                     CastColumns(inputs[i].plan, columns[i], fields, environment_.context));
  }
  if (is_collated)
    return Distinct(Relation::Of(PlanNode::Make(plan::SetOperation{op, true, fields}, plans)));
  // A union of a union is one node, so that a long chain of steps is not a deep plan.
  if (IsUnionAs(inputs[0].plan, columns[0], fields, op, all)) {
    plans.erase(plans.begin());
    plans.insert(plans.begin(), inputs[0].plan->inputs().begin(), inputs[0].plan->inputs().end());
  }
  const auto named = [&](const PlanPtr& plan) {
    return Relation{plan, plan->schema(), by_name ? nullptr : Positional(inputs[0].written)};
  };
  if (op == SetOperator::kUnion)
    return named(PlanNode::Make(plan::SetOperation{op, all, fields}, plans));
  PlanPtr plan = plans[0];
  for (size_t i = 1; i < plans.size(); ++i) {
    for (SQLField& field : fields) field = field.WithId(NewColumnId());
    plan = PlanNode::Make(plan::SetOperation{op, all, fields}, {plan, plans[i]});
    RETURN_IF_ERROR(limits::kPlanDepth.Check(plan->depth()));
  }
  return named(plan);
}

Result<Relation> Builder::Assign(const Relation& input, const arrow::Schema& table,
                                 const std::vector<int>& targets) const {
  const Columns given = VisibleColumns(input);
  if (given.size() != targets.size()) {
    return Error(ErrorCode::kInvalidQuery, "INSERT has ", targets.size(), " columns but ",
                 given.size(), " values")
        .ToStatus();
  }
  Columns columns(table.num_fields(), MakeLiteral(Value()));
  for (size_t i = 0; i < targets.size(); ++i) {
    const arrow::Field& field = *table.field(targets[i]);
    if (!IsStorable(ArgumentOf(given[i]), LogicalType::Of(field.type()))) {
      return Error(ErrorCode::kTypeMismatch, "column ", Quoted(field.name()), " is ",
                   LogicalType::Of(field.type()).name(), ", but the value is ",
                   given[i]->type().name())
          .Hint("cast the value")
          .ToStatus();
    }
    columns[targets[i]] = given[i];
  }
  return CastColumns(input.plan, columns, SQLSchema::FromArrow(table).fields(),
                     environment_.context)
      .Map(Relation::Of);
}

Cte Builder::DefineCte(std::string name, const Relation& definition) {
  return {NewCteId(), std::move(name), definition.VisiblePlan(), definition.Visible()};
}

Cte Builder::DeclareRecursiveCte(std::string name, const Relation& anchor) {
  return {NewCteId(), std::move(name), nullptr, NewRelation(anchor.Visible())};
}

Result<Relation> Builder::Recursive(const Cte& declared, const Relation& anchor,
                                    const Relation& step, bool all) const {
  const Columns columns = VisibleColumns(step);
  RETURN_IF_ERROR(CheckWidths(declared.fields.size(), columns.size()));
  for (size_t i = 0; i < columns.size(); ++i) {
    const LogicalType to = LogicalType::Of(declared.fields[i].type());
    const LogicalType& from = columns[i]->type();
    if (!all) RETURN_IF_ERROR(CheckComparable(to));
    // A narrower type may overflow, which is loud, but must not round.
    const bool keeps_digits =
        IsNumeric(from) && IsNumeric(to) && !IsFloating(from) && from.scale() <= to.scale();
    if (keeps_digits || ImplicitCastCost(ArgumentOf(columns[i]), to)) continue;
    return Error(ErrorCode::kTypeMismatch, "column ", Quoted(declared.fields[i].name()),
                 " starts as ", to.name(), " but goes on as ", from.name())
        .Hint("cast it in the part before UNION")
        .ToStatus();
  }
  ASSIGN_OR_RETURN(const PlanPtr rounds,
                   CastColumns(step.plan, columns, declared.fields, environment_.context));
  return Relation::Of(
      PlanNode::Make(plan::RecursiveCte{declared.id, declared.name, all, declared.fields},
                     {anchor.VisiblePlan(), rounds}));
}

Relation Builder::ReadCte(const Cte& cte) {
  // One that uses an outer query's columns has no single value to share.
  if (cte.plan != nullptr && !OuterColumns(cte.plan).empty()) {
    return Alias(Relation{cte.plan, SQLSchema(cte.fields)}.Copy(), {.table = cte.name})
        .ValueUnsafe();
  }
  const SQLSchema names =
      SQLSchema::FromArrow(*SQLSchema(cte.fields).ToArrow(), {.table = cte.name});
  const auto sources = Map(cte.fields, [](const SQLField& field) { return field.id(); });
  return {PlanNode::Make(plan::CteScan{cte.id, cte.name, sources, names.fields()}), names};
}

Relation Builder::With(const Cte& cte, const Relation& body) {
  if (!OuterColumns(cte.plan).empty()) return body;
  return {PlanNode::Make(plan::With{cte.id, cte.name}, {cte.plan, body.plan}), body.names,
          body.written};
}

}  // namespace bowstring
