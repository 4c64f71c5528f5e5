// Queries: WITH, set operations, SELECT and its clauses.
#include "runtime/recursion.h"
#include "sql/parser/parser.h"

namespace bowstring::parser {
namespace {

bool HasOwnClauses(const ast::Query& query) {
  return !query.ctes.empty() || !query.order_by.items.empty() || query.limit || query.offset;
}

}  // namespace

bool Parser::AtQuery(size_t ahead) const {
  return AtAny({"select", "with", "from", "table"}, ahead) ||
         (At("values", ahead) && At("(", ahead + 1));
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

Parser::MutableQuery Parser::Query() {
  const Nesting nesting(*this, &query_depth_);
  const size_t first = at_;
  ast::Query outer;
  if (Accept("with")) {
    outer.recursive = Accept("recursive");
    outer.ctes = CommaList([&] { return Cte(); });
  }
  MutableQuery body = SetOperations(false);
  Ordering(&outer);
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
  ast::Cte cte{Word()};
  if (At("(")) cte.column_aliases = NameList();
  Expect("as");
  // The optimizer decides this, and the answer is the same either way.
  if (!Accept("materialized")) AcceptAll({"not", "materialized"});
  cte.query = ParenthesizedQuery();
  return cte;
}

// INTERSECT binds more tightly than UNION and EXCEPT.
Parser::MutableQuery Parser::SetOperations(bool intersections) {
  const size_t first = at_;
  const auto operand = [&] { return intersections ? QueryTerm() : SetOperations(true); };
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
    query->body =
        ast::Values{CommaList([&] { return Parenthesized([&] { return Expression(); }); })};
  } else if (Accept("table")) {
    ast::Select select{{.items = {Make(first, syntax::Star{})}}};
    select.from.push_back(Table());
    query->body = std::move(select);
  } else {
    query->body = Select();
  }
  query->span = SpanFrom(first);
  return query;
}

void Parser::Ordering(ast::Query* query) {
  if (AcceptAll({"order", "by", "all"})) {
    query->order_by.all = true;
    SortDirection(&query->order_by.items.emplace_back());
  } else if (AcceptAll({"order", "by"})) {
    query->order_by.items = CommaList([&] { return SortItem(); });
  }
  for (;;) {
    const size_t first = at_;
    if (!query->limit && Accept("limit")) {
      query->limit = Accept("all") ? Make(first, syntax::Literal{}) : Expression();
    } else if (!query->offset && Accept("offset")) {
      query->offset = Expression();
      if (!Accept("rows")) Accept("row");
    } else if (!query->limit && Accept("fetch")) {
      if (!Accept("next")) Expect("first");
      query->limit =
          AtAny({"row", "rows"}) ? Make(first, syntax::Literal{Value::Int32(1)}) : Expression();
      if (!Accept("row")) Expect("rows");
      if (At("with")) Unsupported("WITH TIES");
      Expect("only");
    } else {
      return;
    }
  }
}

ast::Select Parser::Select() {
  ast::Select select;
  syntax::Select& clauses = select.clauses;
  const auto from = [&] {
    if (Accept("from")) select.from = CommaList([&] { return JoinedTables(); });
  };
  const size_t first = at_;
  from();
  if (Accept("select")) {
    if (AcceptAll({"distinct", "on"})) {
      clauses.distinct_on = Parenthesized([&] { return Expression(); });
    } else {
      clauses.distinct = !Accept("all") && Accept("distinct");
    }
    do {
      const size_t item = at_;
      clauses.items.push_back(SelectItem());
      clauses.item_spans.push_back(SpanFrom(item));
    } while (Accept(",") && !At("from"));
    if (At("into")) Unsupported("SELECT INTO, unlike CREATE TABLE AS,");
    if (select.from.empty()) from();
  } else if (select.from.empty()) {
    Expected("a query");
  } else {
    clauses.items = {Make(first, syntax::Star{})};
    clauses.item_spans = {SpanFrom(first)};
  }
  if (Accept("where")) clauses.where = Expression();
  if (AcceptAll({"group", "by"})) GroupBy(&clauses);
  if (Accept("having")) clauses.having = Expression();
  if (Accept("qualify")) clauses.qualify = Expression();
  if (Accept("window")) {
    clauses.windows = CommaList([&] {
      const Identifier name = Word();
      Expect("as");
      return std::pair(name, WindowSpec());
    });
  }
  if (!clauses.qualify && Accept("qualify")) clauses.qualify = Expression();
  return select;
}

void Parser::GroupBy(syntax::Select* select) {
  using Kind = syntax::GroupingElement::Kind;
  select->group_by_all = Accept("all");
  if (select->group_by_all) return;
  select->group_by = CommaList([&] { return GroupingElement(); });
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
    const NodePtr key = Expression();
    return {Kind::kList, key->Is(syntax::Operator::kRow) ? key->args : NodeList{key}};
  };
  if (AcceptAll({"grouping", "sets"}))
    return {Kind::kSets, {}, Parenthesized([&] { return GroupingElement(); })};
  if (!AtAny({"rollup", "cube"}) || !At("(", 1)) return list();
  return {Advance().key == "cube" ? Kind::kCube : Kind::kRollup, {}, Parenthesized(list)};
}

}  // namespace bowstring::parser
