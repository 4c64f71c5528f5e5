// Queries: WITH, set operations, SELECT and its clauses.
#include "common/collections.h"
#include "runtime/recursion.h"
#include "sql/parser/recovery.h"
#include "types/calendar.h"
#include "types/numbers.h"

namespace bowstring::parser {
namespace {

bool HasOwnClauses(const ast::Query& query) {
  return !query.ctes.empty() || !query.order_by.items.empty() || query.limit || query.offset;
}

// As a key of ORDER BY, `#2` is the same as `2`.
NodePtr AsOrdinal(const NodePtr& key) {
  const auto* column = key->As<syntax::Column>();
  if (column == nullptr || !column->position) return key;
  return syntax::Make(syntax::Literal{Value::Int64(*column->position)}, {}, key->span);
}

// In GROUP BY, brackets round keys only group them.
NodeList KeysIn(const NodePtr& key) {
  if (!key->Is(syntax::Operator::kRow)) return {key};
  CheckStackDepth();
  NodeList keys;
  for (const NodePtr& part : key->args) Extend(&keys, KeysIn(part));
  return keys;
}

}  // namespace

bool Parser::AtQuery(size_t ahead) const {
  return AtAny({"select", "with", "from", "table"}, ahead) ||
         (At("values", ahead) && At("(", ahead + 1)) || AtTableOperator(ahead);
}

// A keyword that was meant as a name is left to the error that says how to quote it.
bool Parser::AtClauseEnd() const {
  if (AtClose(0)) return true;
  if (At(".", 1)) return false;
  if (AtAny({"group", "order"})) return At("by", 1);
  return At("from") || (AtAny({"select", "where", "having", "qualify", "window", "limit", "offset",
                               "fetch", "union", "intersect", "except", "using", "for", "into"}) &&
                        !AtClose(1) && !AtAny({",", "as", "from"}, 1));
}

NodePtr Parser::ColumnPosition() {
  const size_t first = at_;
  Expect("#");
  const auto position =
      Peek().kind == Token::Kind::kNumber ? ParseInteger(Peek().text) : std::nullopt;
  if (!position || !IfFits<int32_t>(*position)) Expected("a column's position");
  const Name label = {{"#" + Advance().text, SpanFrom(first)}};
  return Make(first, syntax::Column{label, static_cast<size_t>(*position)});
}

// In `((SELECT 1) + 1)` and `((SELECT 1) t JOIN u)`, only the inner parentheses hold a query.
bool Parser::AtParenthesizedQuery() const {
  size_t ahead = 0;
  for (; At("(", ahead); ++ahead) {
    if (ahead == 0) continue;
    const size_t after = closers_[at_ + ahead] + 1 - at_;
    if (!AtAny({")", "union", "intersect", "except", "order", "limit", "offset", "fetch"}, after))
      return false;
  }
  return ahead > 0 && AtQuery(ahead);
}

Parser::MutableQuery Parser::ParenthesizedQuery() {
  Expect("(");
  const size_t first = at_;
  MutableQuery query = Query();
  query->text = TextFrom(first);
  Expect(")");
  return query;
}

Parser::MutableQuery Parser::WholeQuery() {
  const Nesting nesting(*this, &query_depth_);
  const size_t first = at_;
  ast::Query outer;
  if (Accept("with")) {
    outer.recursive = Accept("recursive");
    do Try([&] { outer.ctes.push_back(Cte()); });
    while ((Accept(",") && !AtClauseEnd()) || ResumeCtes());
  }
  const size_t start = at_;
  const size_t before = repairs();
  MutableQuery body = AssumeUnions(start, SetOperations(false));
  Ordering(&outer);
  Synchronize({});
  NoteDamage(start, before);
  if (!HasOwnClauses(outer)) return body;
  if (HasOwnClauses(*body)) {
    outer.body = ast::NestedQuery{body};
  } else {
    outer.body = std::move(body->body);
  }
  outer.span = SpanFrom(first);
  return MakeTreeNode<ast::Query>(std::move(outer));
}

ast::Cte Parser::Cte() {
  ast::Cte cte{NameOrString()};
  const size_t first = at_;
  const size_t before = failures();
  Try([&] {
    if (At("(") && (recovery_ == nullptr || !AtQuery(1))) cte.column_aliases = ColumnNames();
    if (AcceptAll({"using", "key"})) cte.keys = ColumnNames();
  });
  const bool lacks_names = failures() > before;
  if (lacks_names) Doubt(first);
  Assume("as");
  // The optimizer decides this, and the answer is the same either way.
  if (!Accept("materialized")) AcceptAll({"not", "materialized"});
  MutableQuery query;
  if (!Try([&] { query = ParenthesizedQuery(); })) query = UnknownQuery();
  cte.query = lacks_names ? WithUnknownColumns(query) : query;
  if (lacks_names) cte.column_aliases = cte.keys = {};
  return cte;
}

// INTERSECT binds more tightly than UNION and EXCEPT.
Parser::MutableQuery Parser::SetOperations(bool intersections) {
  const size_t first = at_;
  const auto operand = [&] {
    if (!intersections) return SetOperations(true);
    return recovery_ != nullptr ? RecoveredTerm() : QueryTerm();
  };
  MutableQuery left = operand();
  ast::SetOperation* chain = nullptr;
  for (size_t depth = 0; intersections ? At("intersect") : AtAny({"union", "except"});) {
    ast::SetOperation next{intersections ? SetOperator::kIntersect : SetOperator::kExcept};
    if (Advance().key == "union") next.op = SetOperator::kUnion;
    next.all = !Accept("distinct") && Accept("all");
    next.by_name = next.op == SetOperator::kUnion && AcceptAll({"by", "name"});
    if (chain == nullptr || chain->op != next.op || chain->all != next.all ||
        chain->by_name != next.by_name) {
      const Nesting check(*this, &query_depth_, ++depth);
      next.inputs = {std::exchange(left, MakeTreeNode<ast::Query>())};
      chain = &left->body.emplace<ast::SetOperation>(std::move(next));
    }
    chain->inputs.push_back(operand());
    left->span = SpanFrom(first);
  }
  return left;
}

Parser::MutableQuery Parser::QueryTerm() {
  if (At("(")) return ParenthesizedQuery();
  const size_t first = at_;
  auto query = MakeTreeNode<ast::Query>();
  if (Accept("values")) {
    query->body = Values();
  } else if (Accept("table")) {
    ast::Select select{{.items = {Make(first, syntax::Star{})}}};
    select.from.push_back(TableOrUnknown());
    query->body = std::move(select);
  } else if (!TableOperator(query.get())) {
    query->body = Select();
  }
  query->span = SpanFrom(first);
  return query;
}

ast::Values Parser::Values() {
  ast::Values values;
  const size_t first = at_;
  const size_t before = failures();
  const auto row = [&] {
    Expect("(");
    NodeList& cells = values.rows.emplace_back();
    do cells.push_back(Expression());
    while (Accept(",") ? !AtClauseEnd() : ResumeInBrackets());
    Expect(")");
  };
  do Try(row);
  while (Accept(",") && !AtClauseEnd());
  if (failures() == before) return values;
  // Which column a cell is meant for is no longer known.
  NodeList cells;
  for (const NodeList& own : values.rows) Extend(&cells, own);
  std::erase_if(cells, [](const NodePtr& cell) {
    const auto* column = cell->As<syntax::Column>();
    return column != nullptr && EqualsIgnoreCase(column->name[0].text, "default");
  });
  return {{{Hole(first, std::move(cells))}}};
}

void Parser::Limit(ast::Query* query) {
  // A % with nothing to divide by is the sign for percent.
  for (size_t ahead = 0; !AtClose(ahead); ahead = PastBrackets(ahead)) {
    if (At("%", ahead) && (AtClose(ahead + 1) || At("offset", ahead + 1)))
      tokens_[at_ + ahead].key = "percent";
  }
  const size_t first = at_;
  query->limit = Accept("all") ? Make(first, syntax::Literal{}) : Expression();
  if (Accept("percent")) query->limit_kind = ast::LimitKind::kPercent;
}

void Parser::Ordering(ast::Query* query) {
  const bool is_star = At("*", 2) && !AtAny({"exclude", "except", "replace", "like"}, 3);
  if (AcceptAll({"order", "by", is_star ? "*" : "all"})) {
    query->order_by.all = true;
    SortDirection(&query->order_by.items.emplace_back());
  } else if (AcceptWithBy("order")) {
    query->order_by.items = ClauseItems([&] { return SortItem(); });
    for (syntax::SortItem& key : query->order_by.items) key.expr = AsOrdinal(key.expr);
  }
  Try([&] {
    while (RowLimit(query)) continue;
  });
}

bool Parser::RowLimit(ast::Query* query) {
  const size_t first = at_;
  if (!query->limit && Accept("limit")) {
    Limit(query);
  } else if (!query->offset && Accept("offset")) {
    query->offset = Expression();
    if (!Accept("rows")) Accept("row");
  } else if (!query->limit && Accept("fetch")) {
    if (!Accept("next")) Expect("first");
    query->limit =
        AtAny({"row", "rows"}) ? Make(first, syntax::Literal{Value::Int32(1)}) : Expression();
    if (!Accept("row")) Expect("rows");
    if (At("with") && query->order_by.items.empty())
      Fail(ErrorCode::kInvalidQuery, Peek().span, "WITH TIES needs an ORDER BY");
    if (AcceptAll({"with", "ties"})) {
      query->limit_kind = ast::LimitKind::kWithTies;
    } else {
      Expect("only");
    }
  }
  return at_ > first;
}

ast::Select Parser::Select() {
  ast::Select select;
  syntax::Select& clauses = select.clauses;
  const auto sample = [&] {
    if (!select.sample && AcceptAll({"using", "sample"})) Try([&] { select.sample = Sample(); });
  };
  const auto from = [&] {
    if (Accept("from")) select.from = ClauseList([&] { return JoinedTables(); });
    sample();
  };
  const size_t first = at_;
  from();
  if (Accept("select")) {
    if (AcceptAll({"distinct", "on"})) {
      Try([&] { clauses.distinct_on = Parenthesized([&] { return Expression(); }); });
    } else {
      clauses.distinct = !Accept("all") && Accept("distinct");
    }
    SelectItems(&clauses, true);
    if (At("into")) Try([&] { Unsupported("SELECT INTO, unlike CREATE TABLE AS,"); });
    if (select.from.empty() && SkipToFrom()) AddUnknownColumns(&clauses);
    if (select.from.empty()) from();
  } else if (select.from.empty()) {
    Expected("a query");
  } else {
    clauses.items = {Make(first, syntax::Star{})};
    clauses.item_spans = {SpanFrom(first)};
  }
  do {
    LaterClauses(&clauses);
    sample();
  } while (ResumeClauses());
  // Its FROM may be lost, or not written yet.
  if (recovery_ != nullptr &&
      (std::exchange(recovery_->has_lost_table, false) || select.from.empty()))
    select.from.push_back(UnknownTable());
  return select;
}

void Parser::LaterClauses(syntax::Select* select) {
  if (Accept("where")) Condition(&select->where);
  if (AcceptWithBy("group")) GroupBy(select);
  if (Accept("having")) Condition(&select->having);
  if (Accept("qualify")) Condition(&select->qualify);
  if (Accept("window")) {
    select->windows = ClauseItems([&] {
      const Identifier name = Word();
      Expect("as");
      return std::pair(name, WindowSpec());
    });
  }
  if (!select->qualify && Accept("qualify")) Condition(&select->qualify);
}

void Parser::GroupBy(syntax::Select* select) {
  using Kind = syntax::GroupingElement::Kind;
  select->group_by_all = Accept("all") || Accept("*");
  if (select->group_by_all) return;
  const size_t before = failures();
  do {
    Try([&] { select->group_by.push_back(GroupingElement()); });
    if (!At("with")) Synchronize({","});
  } while (Accept(",") && !AtClauseEnd());
  if (failures() > before) Doubt(at_);
  if (At("with") && AtAny({"rollup", "cube"}, 1)) {
    Advance();
    select->group_by = {
        {Advance().key == "cube" ? Kind::kCube : Kind::kRollup, {}, select->group_by}};
  }
}

syntax::GroupingElement Parser::GroupingElement() {
  using Kind = syntax::GroupingElement::Kind;
  const Nesting nesting(*this, &grouping_depth_);
  const auto list = [&]() -> syntax::GroupingElement {
    if (AcceptAll({"(", ")"})) return {};
    return {Kind::kList, KeysIn(Expression())};
  };
  const bool is_sets = AcceptAll({"grouping", "sets"});
  if (!is_sets && (!AtAny({"rollup", "cube"}) || !At("(", 1))) return list();
  syntax::GroupingElement element{Kind::kSets};
  if (!is_sets) element.kind = Advance().key == "cube" ? Kind::kCube : Kind::kRollup;
  Expect("(");
  element.children = ClauseList([&] { return is_sets ? GroupingElement() : list(); });
  Expect(")");
  return element;
}

}  // namespace bowstring::parser
