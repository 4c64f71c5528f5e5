// Joins, and the merging of USING keys.
#include <arrow/type.h>

#include "binder/advice/cursor_scope.h"
#include "binder/advice/name_index.h"
#include "binder/builder.h"
#include "binder/ordered_joins.h"
#include "common/collections.h"
#include "common/limits.h"
#include "functions/coercion.h"

namespace bowstring {
namespace {

struct Key {
  int left;
  int right;
};

// The names that both sides have, in the left's order and spelling.
Name NaturalColumns(const Relation& left, const Relation& right) {
  const SQLSchema right_names(right.Visible());
  Name names;
  for (const SQLField& field : left.Visible()) {
    if (!right_names.IndicesNamed(field.name()).empty()) names.push_back({field.name()});
  }
  return names;
}

Result<std::vector<Key>> FindKeys(const JoinKeyLookup& lookup, NameTrace* trace) {
  std::vector<Key> keys;
  return FindEach(lookup.names, trace, [&](const Identifier& name) -> Result<Key> {
    Key key{};
    ASSIGN_OR_RETURN(key.left, lookup.Find(name, true));
    ASSIGN_OR_RETURN(key.right, lookup.Find(name, false));
    if (std::ranges::any_of(
            keys, [&](Key other) { return other.left == key.left || other.right == key.right; })) {
      return Error(ErrorCode::kDuplicateColumn, "column ", Quoted(name.text),
                   " is a key of the join twice")
          .At(name.span)
          .ToStatus();
    }
    return keys.emplace_back(key);
  });
}

std::vector<SQLField> SideNames(const Relation& side, bool is_padded) {
  return Map(side.names.fields(), [&](const SQLField& field) {
    return is_padded && !field.field()->nullable()
               ? field.WithField(field.field()->WithNullable(true))
               : field;
  });
}

SQLField NeedingQualifier(const SQLField& field) {
  return field.WithReach({field.reach().relation, true, field.reach().origin});
}

// The merged key is the column of the side that every row has, unless it must be computed.
SQLField MergeKey(JoinType type, const SQLField& left, const SQLField& right,
                  const ExprPtr& equality, std::vector<Computed>* computed) {
  // An ENUM that is matched with text keeps its order, if every row has it.
  const auto is_enum = [](const SQLField& key) { return key.logical_type().id() == TypeId::kEnum; };
  const bool has_one_enum = is_enum(left) != is_enum(right);
  const bool from_right =
      type == JoinType::kRight || (type == JoinType::kInner && has_one_enum && is_enum(right));
  std::vector<ExprPtr> sides = equality->args();
  // Collated texts are compared by their keys, which are not their values.
  if (IsCollated(left.logical_type()) || IsCollated(right.logical_type())) {
    const LogicalType collated = (IsCollated(left.logical_type()) ? left : right).logical_type();
    sides = {*MakeCast(MakeColumn(left), collated, {}), *MakeCast(MakeColumn(right), collated, {})};
  }
  const ExprPtr value = type == JoinType::kFull ? MakeCoalesce(sides) : sides[from_right ? 1 : 0];
  const SQLField& side = from_right ? right : left;
  if (value->Is<expr::Column>() || (type != JoinType::kFull && has_one_enum && is_enum(side))) {
    return side.WithField(side.field()->WithName(left.name()))
        .WithQualifier(nullptr)
        .WithReach({left.reach().relation, false, side.reach().origin});
  }
  const auto shared = CommonField(left.field(), *right.field());
  const SQLField field =
      SQLField(shared ? shared : arrow::field(left.name(), value->type().ToArrow()))
          .WithReach({left.reach().relation});
  computed->push_back({field, value});
  return field;
}

Result<PlanPtr> PairRows(plan::Join join, const JoinSpec& spec, const PlanPtr& left,
                         const PlanPtr& right) {
  if (spec.pairing == ast::JoinPairing::kAll) return PlanNode::Make(std::move(join), {left, right});
  if (spec.pairing == ast::JoinPairing::kAsOf)
    return AsOfJoin(join, left, right, spec.follows_row_order);
  return PositionalJoin(left, right);
}

}  // namespace

Result<Relation> Builder::Join(const Relation& left, const Relation& right, const JoinSpec& spec,
                               bool may_be_lateral) const {
  plan::Join join{.kind = static_cast<plan::Join::Kind>(spec.type)};
  if (may_be_lateral) {
    join.lateral = std::ranges::any_of(OuterColumns(right.plan), [&](ColumnId id) {
      return left.plan->schema().IndexOf(id) >= 0;
    });
  }
  const bool is_ordered = spec.pairing != ast::JoinPairing::kAll;
  if (join.lateral && (join.pads_left() || is_ordered)) {
    return Error(ErrorCode::kInvalidQuery, "the right side of ",
                 is_ordered ? "an ASOF or POSITIONAL" : "a RIGHT or FULL",
                 " join cannot use the left side's columns")
        .ToStatus();
  }
  if (spec.on) {
    ASSIGN_OR_RETURN(join.condition,
                     Scope(left.names.Concat(right.names), {"ON"}, {left.plan, right.plan})
                         .BindCondition(spec.on));
  }

  std::vector<SQLField> left_names = SideNames(left, join.pads_left());
  std::vector<SQLField> right_names = SideNames(right, join.pads_right());
  std::vector<SQLField> names;
  std::vector<Computed> computed;
  std::vector<ExprPtr> equalities;
  if (CursorScope* cursor = CursorIn(environment_, SpanOf(spec.using_columns))) {
    for (const Identifier& name : NaturalColumns(left, right))
      cursor->join_keys.emplace_back(
          left.names.field(left.names.IndicesNamed(name.text)[0]).field());
  }
  const Name key_names = spec.natural ? NaturalColumns(left, right) : spec.using_columns;
  ASSIGN_OR_RETURN(const auto keys,
                   FindKeys({left.names, right.names, key_names, spec.text, environment_.notes},
                            environment_.trace));
  // Without a trace, so that nothing stands in for a comparison that fails.
  const Environment strict{environment_.context};
  NameIndex* const index = spec.natural || !keys.empty() ? environment_.index() : nullptr;
  if (index != nullptr)
    index->joins.push_back({spec.type, spec.pairing, spec.text, spec.using_columns});
  for (const Key key : keys) {
    SQLField& a = left_names[key.left];
    SQLField& b = right_names[key.right];
    if (index != nullptr) index->AddKey(key_names[equalities.size()], a, b);
    const bool is_time =
        spec.pairing == ast::JoinPairing::kAsOf && equalities.size() + 1 == keys.size();
    const auto test =
        syntax::Make(syntax::Comparison{is_time ? spec.last_key : CompareOp::kEqual},
                     {ResolvedColumn(a), ResolvedColumn(b)}, SpanOf(spec.using_columns));
    ASSIGN_OR_RETURN(equalities.emplace_back(), Builder(strict).Scope({}, {"USING"}).Bind(test));
    if (!join.outputs_right()) continue;
    names.push_back(MergeKey(spec.type, a, b, equalities.back(), &computed));
    if (index != nullptr) names.back() = index->Merged(names.back());
    a = NeedingQualifier(a);
    b = NeedingQualifier(b);
  }
  if (join.condition) equalities.push_back(join.condition);
  if (!keys.empty()) join.condition = MakeAnd(equalities);
  Extend(&names, left_names);
  if (join.outputs_right()) Extend(&names, right_names);
  ASSIGN_OR_RETURN(PlanPtr plan, PairRows(std::move(join), spec, left.plan, right.plan));
  plan = AppendColumns(plan, computed);
  RETURN_IF_ERROR(limits::kPlanDepth.Check(plan->depth()));
  return Relation{plan, SQLSchema(std::move(names))};
}

}  // namespace bowstring
