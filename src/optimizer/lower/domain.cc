// Decorrelation of any subquery, after Neumann and Kemper, "Unnesting Arbitrary Queries" (2015).
//
// The domain is the set of distinct values of the outer columns that the right side uses. Running
// the right side once for each value of the domain is a dependent join, and that join is pushed
// down through the right side. Where a subtree no longer uses outer columns, it becomes a cross
// join with the domain. Every node above it reads the domain's columns in place of the outer ones,
// passes them on, and keeps the rows of different values apart: they become group keys of an
// aggregate, partition keys of a window or a limit, and join keys where both inputs have them.
//
// So at each node, the rows that carry a value of the domain are exactly the rows that the original
// node gives for that value. At the top, a plain join matches each outer row with its value's rows.
// It compares by IS NOT DISTINCT FROM, as NULL is a value of the domain like any other.
#include <arrow/type.h>

#include "common/collections.h"
#include "optimizer/lower/lowering.h"
#include "plan/aggregate_calls.h"
#include "runtime/recursion.h"

namespace bowstring {
namespace {

using JoinKind = plan::Join::Kind;

// A plan with its own columns and, somewhere among them, the domain's.
struct WithDomain {
  PlanPtr plan;
  std::vector<SQLField> domain;
};

std::vector<SQLField> Fresh(const std::vector<SQLField>& fields) {
  return Map(fields, [](const SQLField& field) { return field.WithId(NewColumnId()); });
}

ExprPtr Compared(const SQLField& field, CompareOp op, Value value) {
  return MakeComparison(op, MakeColumn(field), MakeLiteral(std::move(value)));
}

// The domain tells collated texts apart by their bytes, as a subquery may.
bool CanBeInDomain(const LogicalType& type) {
  return type.id() != TypeId::kOpaque &&
         std::ranges::all_of(type.fields(), CanBeInDomain, &LogicalType::Field::type);
}

bool HasUnlikeEquals(const LogicalType& type) {
  return IsFloating(type) || type.id() == TypeId::kInterval ||
         std::ranges::any_of(type.fields(), [](const auto& f) { return HasUnlikeEquals(f.type); });
}

// 0 and -0, or a month and 30 days, are equal, but a subquery may give them different results.
// Their texts keep them apart.
std::vector<Computed> TextForms(const std::vector<SQLField>& fields) {
  std::vector<Computed> text_forms;
  for (const SQLField& field : fields) {
    ExprPtr value = MakeColumn(field);
    const LogicalType type = value->type();
    if (!HasUnlikeEquals(type)) continue;
    if (IsFloating(type)) {
      const ExprPtr zero = *MakeCast(MakeLiteral(Value::Int32(0)), type, {});
      value = BoundExpr::Make(
          expr::Case{},
          {MakeComparison(CompareOp::kEqual, value, zero), value, MakeLiteral(Value::Null(type))},
          type);
    }
    text_forms.push_back(Compute(*MakeCast(value, LogicalType::Varchar(), {})));
  }
  return text_forms;
}

class DependentJoinPusher {
 public:
  // `domain` has a column for each of `outer`.
  DependentJoinPusher(PlanPtr domain, std::vector<SQLField> outer)
      : domain_(std::move(domain)), outer_(std::move(outer)) {
    for (const SQLField& field : outer_) correlated_.insert(field.id());
  }

  WithDomain Push(const PlanPtr& node) {
    CheckStackDepth();
    if (!IsCorrelated(node)) {
      const WithDomain domain = Domain();
      return {MakeJoin(JoinKind::kInner, node, domain.plan), domain.domain};
    }
    if (const auto* values = node->As<plan::Values>()) return Push(ValuesAsUnion(*values));
    if (node->Is<plan::Join>()) return PushJoin(node);
    if (node->Is<plan::Limit>()) return PushLimit(node);
    if (node->Is<plan::SetOperation>() || node->Is<plan::RecursiveCte>()) return PushUnion(node);
    if (const auto* scan = node->As<plan::CteScan>()) return PushRecursiveRead(*scan);
    if (node->Is<plan::With>()) {
      if (IsCorrelated(node->input(0))) return Push(InlineCte(node));
      const WithDomain body = Push(node->input(1));
      return {node->WithInputs({node->input(0), body.plan}), body.domain};
    }

    WithDomain input = Push(node->input(0));
    PlanNode::Payload payload = Localized(node, input.domain)->payload();
    if (auto* aggregate = std::get_if<plan::Aggregate>(&payload))
      return PushAggregate(std::move(*aggregate), input);
    if (auto* project = std::get_if<plan::Project>(&payload))
      Extend(&project->columns, Map(input.domain, PassThrough));
    if (auto* sort = std::get_if<plan::Sort>(&payload)) sort->limit.reset();  // Its Limit is above.
    if (auto* window = std::get_if<plan::Window>(&payload)) {
      for (Computed& call : window->calls) call.expr = Partitioned(call.expr, input.domain);
    }
    return {PlanNode::Make(std::move(payload), {input.plan}), input.domain};
  }

 private:
  bool IsCorrelated(const PlanPtr& node) const {
    CheckStackDepth();
    const auto* scan = node->As<plan::CteScan>();
    return (scan != nullptr && recursions_.contains(scan->id)) || NodeUses(*node, correlated_) ||
           std::ranges::any_of(node->inputs(),
                               [&](const PlanPtr& input) { return IsCorrelated(input); });
  }

  WithDomain Domain() const {
    const PlanPtr copy = CopyWithNewIds(domain_);
    return {copy, copy->schema().fields()};
  }

  // The node with the domain's columns in place of the outer ones.
  PlanPtr Localized(const PlanPtr& node, const std::vector<SQLField>& domain) const {
    ColumnSubstitutes substitutes;
    for (size_t i = 0; i < outer_.size(); ++i)
      substitutes.emplace(outer_[i].id(), MakeColumn(domain[i]));
    return MapExprs(node, [&](const ExprPtr& e) { return SubstituteColumns(e, substitutes); });
  }

  static ExprPtr Partitioned(const ExprPtr& call, const std::vector<SQLField>& domain) {
    expr::Window window = *call->As<expr::Window>();
    const CallParts parts = PartsOf(*call);
    std::vector<ExprPtr> args = call->args();
    auto at = args.begin() + (parts.partition_by.data() - call->args().data());
    for (const SQLField& field : domain) at = args.insert(at, MakeColumn(field));
    window.partition_count += domain.size();
    return BoundExpr::Make(std::move(window), std::move(args), call->type(), call->span());
  }

  // An empty grouping set has a row for each value of the domain, even one that no row has. Such
  // values get a row of padding, which no aggregate sees.
  WithDomain PushAggregate(plan::Aggregate aggregate, WithDomain input) {
    const auto& sets = aggregate.grouping_sets;
    std::vector<ExprPtr> wanted;
    for (size_t i = 0; i < sets.size(); ++i) {
      if (sets[i].empty())
        wanted.push_back(Compared(*aggregate.set_index, CompareOp::kEqual, Value::Int32(i)));
    }
    if (aggregate.groups.empty() || !wanted.empty()) {
      const WithDomain domain = Domain();
      const Computed present = Compute(MakeLiteral(Value::Boolean(true)));
      input = {MakeJoin(JoinKind::kLeft, domain.plan, AppendColumns(input.plan, {present}),
                        AllSame(domain.domain, input.domain)),
               domain.domain};
      if (!wanted.empty()) {
        aggregate.aggregates.push_back(Compute(*MakeCall("count", {}, {})));
        wanted.push_back(
            Compared(aggregate.aggregates.back().field, CompareOp::kGreater, Value::Int64(0)));
      }
      for (Computed& call : aggregate.aggregates)
        call.expr = WithFilter(call.expr, MakeColumn(present.field));
    }
    const std::vector<SQLField> grouped = Fresh(input.domain);
    for (size_t i = 0; i < grouped.size(); ++i) {
      for (auto& set : aggregate.grouping_sets) set.push_back(aggregate.groups.size());
      aggregate.groups.push_back({grouped[i], MakeColumn(input.domain[i])});
    }
    const PlanPtr plan = PlanNode::Make(std::move(aggregate), {input.plan});
    return {wanted.empty() ? plan : MakeFilter(plan, {MakeOr(wanted)}), grouped};
  }

  // A limit for each value of the domain is a filter on row numbers.
  WithDomain PushLimit(const PlanPtr& node) {
    const plan::Limit& limit = *node->As<plan::Limit>();
    const PlanPtr& below = node->input(0);
    if (below->Is<plan::Project>())
      return Push(below->WithInputs({node->WithInputs({below->input(0)})}));
    const bool sorted = below->Is<plan::Sort>();
    const WithDomain input = Push(sorted ? below->input(0) : below);
    const PlanPtr numbered = NumberRows(
        input.plan, input.domain,
        sorted ? Localized(below, input.domain)->As<plan::Sort>()->keys : std::vector<OrderKey>());
    const SQLField& place = numbered->schema().fields().back();
    std::vector terms = {Compared(place, CompareOp::kGreater, Value::Int64(limit.offset))};
    if (limit.count)
      terms.push_back(
          Compared(place, CompareOp::kLessEqual, Value::Int64(limit.offset + *limit.count)));
    return {MakeFilter(numbered, terms), input.domain};
  }

  WithDomain PushJoin(const PlanPtr& node) {
    const plan::Join& written = *node->As<plan::Join>();
    const PlanPtr& left = node->input(0);
    const PlanPtr& right = node->input(1);
    // One side alone can carry the domain, if the other is not correlated and no row of that other
    // comes out unmatched. Such a row would have no value of the domain.
    if (!written.pads_left() && !IsCorrelated(right)) {
      const WithDomain side = Push(left);
      return {Localized(node, side.domain)->WithInputs({side.plan, right}), side.domain};
    }
    if (!written.pads_right() && written.outputs_right() && !IsCorrelated(left)) {
      const WithDomain side = Push(right);
      return {Localized(node, side.domain)->WithInputs({left, side.plan}), side.domain};
    }
    const WithDomain a = Push(left);
    const WithDomain b = Push(right);
    plan::Join join = *Localized(node, a.domain)->As<plan::Join>();
    std::vector<ExprPtr> terms = AllSame(a.domain, b.domain);
    Extend(&terms, Conjuncts(join.condition));
    join.condition = MakeAnd(terms);
    const PlanPtr plan = PlanNode::Make(std::move(join), {a.plan, b.plan});
    if (written.kind != JoinKind::kFull) return {plan, written.pads_left() ? b.domain : a.domain};
    // A full join may pad either side, so the value is on whichever side is there.
    std::vector<Computed> merged;
    for (size_t i = 0; i < outer_.size(); ++i)
      merged.push_back(Compute(MakeCoalesce({MakeColumn(a.domain[i]), MakeColumn(b.domain[i])})));
    return {AppendColumns(plan, merged), Map(merged, [](const Computed& c) { return c.field; })};
  }

  WithDomain PushUnion(const PlanPtr& node) {
    const std::vector<SQLField> domain = Fresh(outer_);
    PlanNode::Payload payload = node->payload();
    if (auto* recursive = std::get_if<plan::RecursiveCte>(&payload)) {
      recursions_.emplace(recursive->id, domain);
      Extend(&recursive->fields, domain);
    } else {
      Extend(&std::get<plan::SetOperation>(payload).fields, domain);
    }
    return {PlanNode::Make(std::move(payload), Map(node->inputs(),
                                                   [&](const PlanPtr& input) {
                                                     const WithDomain pushed = Push(input);
                                                     std::vector<SQLField> fields =
                                                         input->schema().fields();
                                                     Extend(&fields, pushed.domain);
                                                     return KeepColumns(pushed.plan, fields);
                                                   })),
            domain};
  }

  WithDomain PushRecursiveRead(plan::CteScan scan) const {
    const std::vector<SQLField> domain = Fresh(outer_);
    for (const SQLField& source : recursions_.at(scan.id)) scan.sources.push_back(source.id());
    Extend(&scan.fields, domain);
    return {PlanNode::Make(std::move(scan)), domain};
  }

  PlanPtr domain_;
  std::vector<SQLField> outer_;
  ColumnSet correlated_;
  // The domain's columns in each correlated recursive CTE.
  std::unordered_map<CteId, std::vector<SQLField>> recursions_;
};

}  // namespace

PlanPtr JoinThroughDomain(plan::Join join, const PlanPtr& given, const PlanPtr& right,
                          const ColumnSet& correlated) {
  std::vector<SQLField> outer = given->schema().fields();
  std::erase_if(outer, [&](const SQLField& field) { return !correlated.contains(field.id()); });
  for (const SQLField& field : outer) {
    if (CanBeInDomain(field.logical_type())) continue;
    throw Failure(Error(ErrorCode::kNotSupported, "a subquery cannot use an outer column of type ",
                        field.logical_type().name())
                      .ToStatus());
  }

  const std::vector<Computed> text_forms = TextForms(outer);
  const PlanPtr left = AppendColumns(given, text_forms);
  for (const Computed& text_form : text_forms) outer.push_back(text_form.field);

  // The left side runs once, as a CTE, so that the domain is of the very rows that are joined.
  const plan::With with{NewCteId(), "outer"};
  IdMap stored;
  const PlanPtr definition = CopyWithNewIds(left, &stored);
  const auto read = [&](const std::vector<SQLField>& columns, std::vector<SQLField> as) {
    const auto sources = Map(columns, [&](const SQLField& field) { return stored.at(field.id()); });
    return PlanNode::Make(plan::CteScan{with.id, with.name, sources, std::move(as)});
  };
  const WithDomain pushed =
      DependentJoinPusher(DistinctRows(read(outer, Fresh(outer))), outer).Push(right);
  std::vector<ExprPtr> terms = AllSame(outer, pushed.domain);
  Extend(&terms, Conjuncts(join.condition));
  join.condition = MakeAnd(terms);
  const std::vector<SQLField>& fields = left->schema().fields();
  return PlanNode::Make(
      with, {definition, PlanNode::Make(std::move(join), {read(fields, fields), pushed.plan})});
}

}  // namespace bowstring
