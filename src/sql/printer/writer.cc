#include "sql/printer/writer.h"

#include <array>
#include <ranges>
#include <set>

#include "common/collections.h"
#include "plan/plan_util.h"
#include "runtime/recursion.h"
#include "sql/parse.h"

namespace bowstring::printer {
namespace {

using Texts = Writer::Texts;
using enum QueryBlock::Stage;

constexpr size_t kLineWidth = 80;

bool IsShort(const std::string& text, size_t width) {
  return text.size() <= width && text.find('\n') == std::string::npos;
}

// The columns of `*`.
void CollectVisible(const From& from, std::vector<ColumnId>* ids) {
  CheckStackDepth();
  for (const SQLField& field : from.first.fields) ids->push_back(field.id());
  for (const Join& join : from.joins) {
    if (plan::Join{join.kind}.outputs_right()) CollectVisible(join.right, ids);
  }
}

// The name that a select item has without AS, if it is a column or a field.
std::optional<std::string> DeclaredName(const syntax::Node& item) {
  if (const auto* column = item.As<syntax::Column>()) return column->name.back().text;
  if (const auto* field = item.As<syntax::Field>()) return field->name.text;
  return std::nullopt;
}

bool IsOwnLabel(const std::string& text) {
  const Result<syntax::NodePtr> item = ParseSelectItem(text);
  return item.ok() && syntax::Label(*item) == text;
}

bool HasAggregate(const ExprPtr& e) {
  CheckStackDepth();
  return e->Is<expr::Aggregate>() || std::ranges::any_of(e->args(), HasAggregate);
}

bool IsRollup(const Grouping& grouping) {
  const auto leads = [](const auto& set, size_t size) {
    return set.size() == size && (set.empty() || set.back() + 1 == size);
  };
  return std::ranges::equal(
      grouping.sets, std::views::iota(size_t{0}, grouping.keys.size() + 1) | std::views::reverse,
      leads);
}

bool IsCube(const Grouping& grouping) {
  const size_t different = std::set(grouping.sets.begin(), grouping.sets.end()).size();
  return different == grouping.sets.size() && grouping.keys.size() < 32 &&
         different == size_t{1} << grouping.keys.size();
}

}  // namespace

std::string Writer::Statement(const PlanPtr& root, const Texts& names) {
  return JoinTexts(Query(unparser_.Unparse(root), names), margin_);
}

std::string Writer::SubqueryText(const PlanPtr& plan) {
  return names_.Keeping(OuterColumns(plan),
                        [&] { return Nested([&] { return Query(unparser_.Unparse(plan), {}); }); });
}

std::string Writer::Nested(const std::function<Texts()>& query) {
  const std::string outside = margin_;
  const Indent indent(this);
  const Texts clauses = query();
  std::string line = JoinTexts(clauses, " ");
  return IsShort(line, kLineWidth * 3 / 4) ? line : margin_ + JoinTexts(clauses, margin_) + outside;
}

std::string Writer::List(const std::string& keyword, const Texts& items) const {
  std::string line = keyword + " " + JoinTexts(items);
  if (items.size() == 1 || IsShort(line, kLineWidth)) return line;
  return keyword + margin_ + "  " + JoinTexts(items, "," + margin_ + "  ");
}

Texts Writer::Query(const QueryBlock& block, const Texts& names) {
  CheckStackDepth();
  Texts clauses, shown = names;
  if (!block.ctes.empty()) clauses.push_back(With(block));
  if (block.stage == kCombined) {
    constexpr std::array kOperators = {"UNION", "INTERSECT", "EXCEPT"};
    const std::string op = kOperators[static_cast<size_t>(block.op)];
    Extend(&clauses, Combined(block.branches, block.all ? op + " ALL" : op, names));
    if (!block.order.empty()) clauses.push_back(List("ORDER BY", OrderKeys(block, shown)));
  } else {
    Extend(&clauses, Select(block, names, &shown));
  }
  if (block.limit && block.limit->count) clauses.push_back(Concat("LIMIT ", *block.limit->count));
  if (block.limit && block.limit->offset > 0)
    clauses.push_back(Concat("OFFSET ", block.limit->offset));
  for (const Cte* cte : block.ctes) visible_ctes_.erase(FoldCase(ctes_.at(cte).name));
  return clauses;
}

std::string Writer::With(const QueryBlock& block) {
  const bool is_recursive =
      std::ranges::any_of(block.ctes, [](const Cte* cte) { return cte->step != nullptr; });
  const Texts definitions = Map(block.ctes, [&](const Cte* cte) {
    const NamedCte& named =
        ctes_[cte] = {FreeName(cte->name, visible_ctes_), names_.ColumnNames(cte->fields)};
    if (is_recursive) visible_ctes_.insert(FoldCase(named.name));
    const std::string query = Nested([&] {
      if (!cte->step) return Query(*cte->query, named.columns);
      return Combined({cte->query, cte->step}, cte->all ? "UNION ALL" : "UNION", named.columns);
    });
    visible_ctes_.insert(FoldCase(named.name));
    return QuoteIfNeeded(named.name) + " AS (" + query + ")";
  });
  return (is_recursive ? "WITH RECURSIVE " : "WITH ") + JoinTexts(definitions, "," + margin_);
}

Texts Writer::Combined(const std::vector<BlockPtr>& branches, const std::string& op,
                       const Texts& names) {
  Texts clauses;
  for (const BlockPtr& branch : branches) {
    const auto query = [&, is_first = clauses.empty()] {
      return Query(*branch, is_first ? names : Texts());
    };
    if (!clauses.empty()) clauses.push_back(op);
    const bool has_own_clauses =
        branch->stage == kCombined || branch->is_ordered_or_limited() || !branch->ctes.empty();
    Extend(&clauses, has_own_clauses ? Texts{"(" + Nested(query) + ")"} : query());
  }
  return clauses;
}

Texts Writer::Select(const QueryBlock& block, const Texts& names, Texts* shown) {
  names_.Enter(block);
  // The alias of an only source is written last, when it is known whether anything uses it.
  const bool has_one_source = block.from && block.from->joins.empty();
  std::optional<WrittenSource> only;
  if (has_one_source) only = WriteSource(block.from->first);
  Texts from = block.from && !has_one_source ? Joins(*block.from) : Texts();

  Texts rest;
  const auto add_condition = [&](const char* keyword, const std::vector<ExprPtr>& all) {
    if (all.empty()) return;
    const Texts terms = Terms(all);
    const std::string line = JoinTexts(terms, " AND ");
    rest.push_back(keyword +
                   (IsShort(line, kLineWidth) ? line : JoinTexts(terms, margin_ + "  AND ")));
  };
  const std::string select =
      List(block.stage == kDistinct ? "SELECT DISTINCT" : "SELECT", Items(block, names, shown));
  add_condition("WHERE ", block.where);
  if (block.grouping) {
    const Texts keys = GroupKeys(*block.grouping);
    if (!keys.empty())
      rest.push_back(List("GROUP BY", keys));
    else if (std::ranges::none_of(block.items, HasAggregate, &Computed::expr))
      rest.emplace_back("GROUP BY ()");
  }
  add_condition("HAVING ", block.having);
  add_condition("QUALIFY ", block.qualify);
  if (!block.order.empty()) rest.push_back(List("ORDER BY", OrderKeys(block, *shown)));

  if (only) from = {Aliased(block.from->first, *only)};
  names_.Leave();
  if (!from.empty()) from[0].insert(0, "FROM ");
  from.insert(from.begin(), select);
  Extend(&from, rest);
  return from;
}

// `shown` receives the names that the items then have.
Texts Writer::Items(const QueryBlock& block, const Texts& names, Texts* shown) {
  std::optional<Indent> indent;
  if (block.items.size() > 1) indent.emplace(this);
  std::vector<ColumnId> star;
  if (block.from && !block.grouping) CollectVisible(*block.from, &star);
  bool has_star = !star.empty() && star.size() <= block.items.size();
  for (size_t i = 0; has_star && i < star.size(); ++i) {
    const auto* column = block.items[i].expr->As<expr::Column>();
    has_star = column != nullptr && column->id == star[i] &&
               (names.empty() || names[i] == names_.OwnName(star[i]));
  }
  // One column is as short as a star, and says more.
  has_star &= star.size() > 1;
  *shown = has_star ? Map(star, [&](ColumnId id) { return names_.OwnName(id); }) : Texts();
  Texts items = has_star ? Texts{"*"} : Texts();
  for (size_t i = shown->size(); i < block.items.size(); ++i) {
    const syntax::NodePtr item = expressions_.Write(block.items[i].expr);
    const std::string text = syntax::Label(item);
    const std::optional<std::string> declared = DeclaredName(*item);
    const bool needs_alias = !names.empty() && (declared ? *declared != names[i]
                                                         : text != names[i] || !IsOwnLabel(text));
    items.push_back(needs_alias ? text + " AS " + QuoteIfNeeded(names[i]) : text);
    shown->push_back(names.empty() ? declared.value_or(text) : names[i]);
  }
  return items.empty() ? Texts{"NULL"} : items;
}

Texts Writer::Terms(const std::vector<ExprPtr>& terms) {
  std::optional<Indent> indent;
  if (terms.size() > 1) indent.emplace(this);
  return Map(terms, [&](const ExprPtr& term) {
    const syntax::NodePtr node = expressions_.Write(term);
    const bool is_loose = terms.size() > 1 && node->Is(syntax::Operator::kOr);
    return is_loose ? "(" + syntax::Label(node) + ")" : syntax::Label(node);
  });
}

Texts Writer::GroupKeys(const Grouping& grouping) {
  Texts keys = Map(grouping.keys, [&](const ExprPtr& key) { return expressions_.Text(key); });
  if (grouping.sets.empty()) return keys;
  if (IsRollup(grouping)) return {"ROLLUP (" + JoinTexts(keys) + ")"};
  if (IsCube(grouping)) return {"CUBE (" + JoinTexts(keys) + ")"};
  const Texts sets = Map(grouping.sets, [&](const std::vector<size_t>& set) {
    return "(" + JoinTexts(Map(set, [&](size_t key) { return keys[key]; })) + ")";
  });
  return {"GROUPING SETS (" + JoinTexts(sets) + ")"};
}

// A bare name here means an item before it means a column.
Texts Writer::OrderKeys(const QueryBlock& block, const Texts& shown) {
  const Indent indent(this);
  std::unordered_map<ExprPtr, size_t, ExprHash, ExprEqual> positions;
  std::unordered_map<std::string, int> uses;
  for (size_t i = 0; i < block.items.size(); ++i) positions.emplace(block.items[i].expr, i);
  for (const std::string& name : shown) ++uses[FoldCase(name)];
  const auto text_of = [&](const ExprPtr& key) {
    if (const auto item = positions.find(key); item != positions.end()) {
      const size_t i = item->second;
      const bool has_name = !shown.empty() && uses.at(FoldCase(shown[i])) == 1 &&
                            (key->Is<expr::Column>() || QuoteIfNeeded(shown[i]) == shown[i]);
      return has_name ? QuoteIfNeeded(shown[i]) : Concat(i + 1);
    }
    const auto* column = key->As<expr::Column>();
    if (column == nullptr) return expressions_.Text(key);
    return JoinNameParts(
        names_.NameOf(column->id, uses.contains(FoldCase(names_.OwnName(column->id)))));
  };
  return Map(block.order, [&](const OrderKey& key) {
    return text_of(key.expr) + syntax::SpelledOut(key.order);
  });
}

std::string PrintQuery(const PlanPtr& root, const std::vector<std::string>& names,
                       const Tables& tables, const BindContext& context) {
  return Writer(tables, context).Statement(root, names);
}

}  // namespace bowstring::printer
