// Each distinct key gets an index, and a grouping set is a list of indices. ROLLUP, CUBE and
// GROUPING SETS expand into sets, and the elements of a GROUP BY combine as a cross product. The
// select list is first bound against the ungrouped input, and then rewritten from the top down: a
// subexpression that equals a key becomes that key's column, and any input column that is left is
// an error. The same happens inside correlated subqueries.
#include "binder/grouping.h"

#include <ranges>

#include <arrow/type.h>

#include "binder/advice/rewrites.h"
#include "binder/builder.h"
#include "common/collections.h"
#include "common/limits.h"
#include "runtime/recursion.h"

namespace bowstring {
namespace {

// Each set has a value, or a NULL, for each key.
Status CheckKeyCount(size_t sets, size_t keys) { return limits::kPlanTerms.Check(sets * keys); }

// The USING keys that have to be computed, as they are of a wider type or from a FULL JOIN.
void FindMergedKeys(const PlanPtr& node, std::vector<Computed>* merged) {
  CheckStackDepth();
  const auto* project = node->As<plan::Project>();
  const bool merges = project != nullptr && node->input(0)->Is<plan::Join>();
  if (!merges && !node->Is<plan::Join>() && !node->Is<plan::Filter>()) return;
  for (const PlanPtr& input : node->inputs()) FindMergedKeys(input, merged);
  if (!merges) return;
  std::ranges::copy_if(project->columns, std::back_inserter(*merged), [](const Computed& column) {
    return !column.expr->is_volatile() &&
           (column.expr->Is<expr::Cast>() || column.expr->Is<expr::Coalesce>());
  });
}

// The column that a cast is of, if different values stay different.
ExprPtr WidenedColumn(const ExprPtr& e) {
  if (!e->Is<expr::Cast>() || !e->arg(0)->Is<expr::Column>()) return nullptr;
  const auto is_exact = [](const LogicalType& type) { return IsInteger(type) || IsDecimal(type); };
  const LogicalType& from = e->arg(0)->type();
  return is_exact(from) && is_exact(e->type()) && from.scale() <= e->type().scale() ? e->arg(0)
                                                                                    : nullptr;
}

}  // namespace

// Texts that a collation takes for one are a group, which the first by its bytes stands for.
Result<size_t> Grouping::CollatedKeyIndex(const ExprPtr& key) {
  ASSIGN_OR_RETURN(const ExprPtr text, key->Is<expr::Cast>() && IsText(key->arg(0)->type())
                                           ? Result(ExprPtr(key->arg(0)))
                                           : MakeCast(key, LogicalType::Varchar(), {}));
  ASSIGN_OR_RETURN(const ExprPtr least, MakeCall("min", {text}, {}));
  const ExprPtr spelling = spellings_.Add(least, least->type());
  spelled_keys_.emplace(text, spelling);
  ASSIGN_OR_RETURN(spelled_keys_[key], MakeCast(spelling, key->type(), {}));
  return KeyIndex(KeyOf(key));
}

Result<size_t> Grouping::KeyIndex(const ExprPtr& key) {
  if (HasCollatedType(key)) return CollatedKeyIndex(key);
  RETURN_IF_ERROR(CheckComparable(key->type(), key->span()));
  keys_.Add(key, key->type());
  return keys_.positions.at(key);
}

Status Grouping::AddKey(const ExprPtr& key) {
  ASSIGN_OR_RETURN(const size_t index, KeyIndex(key));
  for (Set& set : sets_) set.push_back(index);
  return Status::OK();
}

Result<std::vector<Grouping::Set>> Grouping::SetsOf(const syntax::GroupingElement& element,
                                                    const KeyBinder& bind) {
  using Kind = syntax::GroupingElement::Kind;
  if (element.kind == Kind::kList) {
    ASSIGN_OR_RETURN(const auto keys, TryMap(element.exprs, bind));
    ASSIGN_OR_RETURN(Set set, TryMap(keys, [&](const ExprPtr& key) { return KeyIndex(key); }));
    return std::vector<Set>(1, set);
  }
  std::vector<Set> parts;
  for (const syntax::GroupingElement& child : element.children) {
    ASSIGN_OR_RETURN(const auto sets, SetsOf(child, bind));
    Extend(&parts, sets);
    RETURN_IF_ERROR(limits::kGroupingSets.Check(parts.size()));
  }
  if (element.kind == Kind::kSets) return parts;
  std::vector<Set> sets(1);
  for (const Set& part : parts) {
    RETURN_IF_ERROR(CheckKeyCount(sets.size(), keys_.columns.size()));
    std::vector<Set> longer = element.kind == Kind::kCube ? sets : std::vector<Set>(1, sets[0]);
    for (Set& set : longer) Extend(&set, part);
    sets.insert(sets.begin(), longer.begin(), longer.end());
    RETURN_IF_ERROR(limits::kGroupingSets.Check(sets.size()));
  }
  return sets;
}

Status Grouping::Add(const syntax::GroupingElement& element, const KeyBinder& bind) {
  ASSIGN_OR_RETURN(const auto more, SetsOf(element, bind));
  RETURN_IF_ERROR(limits::kGroupingSets.Check(sets_.size() * more.size()));
  RETURN_IF_ERROR(CheckKeyCount(sets_.size() * more.size(), keys_.columns.size()));
  if (more.size() == 1) {
    for (Set& set : sets_) Extend(&set, more[0]);
    return Status::OK();
  }
  std::vector<Set> product;
  for (const Set& set : sets_) {
    for (const Set& other : more) Extend(&product.emplace_back(set), other);
  }
  sets_ = std::move(product);
  return Status::OK();
}

// A bit for each argument, set in the rows whose grouping set lacks it.
Result<ExprPtr> Grouping::GroupingMask(const ExprPtr& call,
                                       const std::optional<SQLField>& set_index) const {
  std::vector<ExprPtr> branches;
  for (size_t i = 0; i < sets_.size(); ++i) {
    int32_t mask = 0;
    for (const ExprPtr& argument : call->args()) {
      const auto key = keys_.positions.find(argument);
      if (key == keys_.positions.end()) {
        return Error(ErrorCode::kInvalidQuery, "GROUPING takes only keys of GROUP BY")
            .At(call->span())
            .ToStatus();
      }
      mask = (mask << 1) | (std::ranges::count(sets_[i], key->second) == 0 ? 1 : 0);
    }
    if (i + 1 < sets_.size()) {
      branches.push_back(
          MakeComparison(CompareOp::kEqual, MakeColumn(*set_index), MakeLiteral(Value::Int32(i))));
    }
    branches.push_back(MakeLiteral(Value::Int32(mask)));
  }
  return branches.size() == 1
             ? branches[0]
             : BoundExpr::Make(expr::Case{}, std::move(branches), LogicalType::Integer());
}

// A merged key and the sides that it is made of determine each other, so one more key changes no
// group.
Status Grouping::AddOtherNames(const PlanPtr& input, const ColumnSet& used) {
  const auto add = [&](const ExprPtr& column, const ColumnSet& given) {
    if (!UsesAny(column, used)) return Status::OK();
    for (Set& set : sets_) {
      const auto is_key = [&](ColumnId id) {
        return std::ranges::any_of(set, [&](size_t key) {
          const auto* own = keys_.columns[key].expr->As<expr::Column>();
          return own != nullptr && own->id == id;
        });
      };
      if (!std::ranges::all_of(given, is_key)) continue;
      ASSIGN_OR_RETURN(const size_t index, KeyIndex(column));
      set.push_back(index);
    }
    return Status::OK();
  };
  std::vector<Computed> merged;
  FindMergedKeys(input, &merged);
  std::erase_if(merged, [&](const Computed& key) { return keys_.positions.contains(key.expr); });
  for (const Computed& key : std::views::reverse(merged)) {
    const ExprPtr side = WidenedColumn(key.expr);
    if (side && !keys_.positions.contains(side)) RETURN_IF_ERROR(add(side, {key.field.id()}));
  }
  for (const Computed& key : merged) {
    const ExprPtr column = MakeColumn(key.field);
    if (!keys_.positions.contains(column)) RETURN_IF_ERROR(add(column, ColumnsOf(key.expr)));
  }
  return Status::OK();
}

Result<PlanPtr> Grouping::Apply(const PlanPtr& input, const ColumnSet& used) {
  RETURN_IF_ERROR(AddOtherNames(input, used));
  for (Computed& key : keys_.columns) {
    const auto* column = key.expr->As<expr::Column>();
    const int index = column != nullptr ? scope_.columns().IndexOf(column->id) : -1;
    if (index < 0) continue;
    key.field = scope_.columns().field(index).WithId(key.field.id());
  }
  plan::Aggregate aggregate{keys_.columns, scope_.aggregates().columns};
  Extend(&aggregate.aggregates, spellings_.columns);
  if (has_several_sets()) {
    if (!spellings_.columns.empty()) {
      return Error(ErrorCode::kNotSupported,
                   "a key of ROLLUP, CUBE or GROUPING SETS cannot have a collation")
          .Hint("group by lower(...) or strip_accents(...) of the text, cast to VARCHAR")
          .ToStatus();
    }
    for (Set& set : sets_) {
      std::ranges::sort(set);
      set.erase(std::ranges::unique(set).begin(), set.end());
    }
    aggregate.grouping_sets = sets_;
    aggregate.set_index = SQLField::Unnamed(LogicalType::Integer());
  }
  std::vector<Computed> masks = scope_.groupings();
  for (Computed& mask : masks) {
    ASSIGN_OR_RETURN(mask.expr, GroupingMask(mask.expr, aggregate.set_index));
  }
  return AppendColumns(PlanNode::Make(std::move(aggregate), {input}), masks);
}

Status Grouping::Ungrouped(ColumnId id, Span span) const {
  const std::string name = scope_.columns().field(scope_.columns().IndexOf(id)).QualifiedName();
  Error error(ErrorCode::kUngroupedColumn, "column ", name, " is neither grouped nor aggregated");
  error.At(span).Hint("add it to GROUP BY, or write an aggregate such as any_value(", name, ")");
  // In place of a star, the aggregate would drop the star's other columns.
  const auto& source = scope_.environment().source;
  if (source == nullptr || TextAt(*source, span).find('*') == std::string::npos)
    error.Offer(span, "any_value(" + name + ")");
  return error.ToStatus();
}

Result<ExprPtr> Grouping::Rewrite(const ExprPtr& expression) const {
  CheckStackDepth();
  if (const auto key = keys_.positions.find(expression); key != keys_.positions.end()) {
    return MakeColumn(keys_.columns[key->second].field, expression->span());
  }
  if (const auto key = spelled_keys_.find(expression); key != spelled_keys_.end())
    return ExprPtr(key->second);
  const auto is_input = [&](ColumnId id) { return scope_.columns().IndexOf(id) >= 0; };
  if (const auto* column = expression->As<expr::Column>();
      column != nullptr && is_input(column->id)) {
    return Ungrouped(column->id, expression->span());
  }
  ASSIGN_OR_RETURN(auto args, TryMap(expression->args(), [&](const ExprPtr& arg) {
                     return LiteralOf(arg) != nullptr ? arg : Rewrite(arg);
                   }));
  ExprPtr rewritten =
      args == expression->args() ? expression : expression->WithArgs(std::move(args));
  if (!expression->Is<expr::Subquery>()) return rewritten;
  rewritten = WithKeys(rewritten);
  for (const ColumnId id : OuterColumns(rewritten->As<expr::Subquery>()->plan)) {
    if (is_input(id)) return Ungrouped(id, expression->span());
  }
  return rewritten;
}

// For a subquery, which reaches a key by its column or by its alias.
ExprPtr Grouping::WithKeys(const ExprPtr& expression) const {
  CheckStackDepth();
  const auto key = keys_.positions.find(expression);
  if (key != keys_.positions.end() && UsesAny(expression, scope_.columns()))
    return MakeColumn(keys_.columns[key->second].field, expression->span());
  auto args = Map(expression->args(), [&](const ExprPtr& arg) { return WithKeys(arg); });
  BoundExpr::Payload payload = expression->payload();
  auto* subquery = std::get_if<expr::Subquery>(&payload);
  if (subquery == nullptr && args == expression->args()) return expression;
  if (subquery != nullptr) {
    subquery->plan = RewritePlan(subquery->plan, [&](const PlanPtr& node) {
      return MapExprs(node, [&](const ExprPtr& e) { return WithKeys(e); });
    });
  }
  return BoundExpr::Make(std::move(payload), std::move(args), expression->type(),
                         expression->span());
}

}  // namespace bowstring
