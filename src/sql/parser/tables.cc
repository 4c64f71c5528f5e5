// What stands in FROM.
#include "runtime/recursion.h"
#include "sql/parser/parser.h"

namespace bowstring::parser {

ast::TableRefPtr Parser::JoinedTables() {
  const Nesting nesting(*this, &depth_);
  const size_t first = at_;
  ast::JoinedTable joined{Table()};
  while (auto join = Join()) joined.joins.push_back(std::move(*join));
  if (joined.joins.empty()) return std::move(joined.first);
  return MakeTreeNode<ast::TableRef>(
      ast::TableRef{.node = std::move(joined), .span = SpanFrom(first)});
}

std::optional<ast::Join> Parser::Join() {
  const size_t first = at_;
  if (AtAny({"asof", "positional"})) Unsupported("this kind of join");
  ast::Join join{.natural = Accept("natural")};
  if (join.natural) join.text.natural = {SpanFrom(first).begin, Peek().span.begin};
  const bool cross = !join.natural && Accept("cross");
  if (!cross && !Accept("inner")) {
    if (AcceptAll({"left", "semi"}) || Accept("semi"))
      join.type = JoinType::kSemi;
    else if (AcceptAll({"left", "anti"}) || Accept("anti"))
      join.type = JoinType::kAnti;
    else if (Accept("left"))
      join.type = JoinType::kLeft;
    else if (Accept("right"))
      join.type = JoinType::kRight;
    else if (Accept("full"))
      join.type = JoinType::kFull;
    if (join.type >= JoinType::kLeft && join.type <= JoinType::kFull) Accept("outer");
  }
  if (at_ == first && !At("join")) return std::nullopt;
  Expect("join");
  join.span = SpanFrom(first);
  if (cross || join.natural) {
    join.right = Table();
    join.text.keys = {SpanFrom(first).end, SpanFrom(first).end};
    return join;
  }
  // In `a JOIN b JOIN c ON x ON y`, the first condition is the second join's.
  join.right = JoinedTables();
  const size_t condition = at_;
  if (Accept("on")) {
    join.on = Expression();
  } else if (Accept("using")) {
    join.using_columns = NameList();
    join.text.keys = SpanFrom(condition);
  } else {
    Expected("ON or USING");
  }
  return join;
}

ast::TableRefPtr Parser::Table() {
  const size_t first = at_;
  auto table = MakeTreeNode<ast::TableRef>();
  const bool lateral = Accept("lateral");
  if (AtParenthesizedQuery()) {
    table->node = ast::DerivedTable{ParenthesizedQuery(), lateral};
  } else if (AtName() && At("(", 1) && !At("values")) {
    table->node = ast::TableFunction{Call(true), AcceptAll({"with", "ordinality"})};
  } else if (AtQualifiedCall()) {
    table->node = ast::TableFunction{QualifiedCall(true), AcceptAll({"with", "ordinality"})};
  } else if (lateral) {
    Expected("a subquery or a function");
  } else if (At("values") && At("(", 1)) {
    table->node = ast::DerivedTable{QueryTerm()};
  } else if (Accept("(")) {
    table = JoinedTables();
    Expect(")");
    if (table->alias) return table;
  } else if (Peek().kind == Token::Kind::kString) {
    table->node = ast::FileTable{String()};
  } else {
    if (!AtName() && !At(".", 1)) Expected("a table name");
    table->node = ast::NamedTable{DottedName()};
  }
  table->span = SpanFrom(first);
  if (AtAny({"semi", "anti", "asof", "positional"}) && AtAny({"join", "left"}, 1)) return table;
  if (AtAny({"tablesample", "pivot", "unpivot"})) Unsupported(Peek().text);
  table->alias = Alias();
  if (table->alias && At("(")) table->column_aliases = NameList();
  if (table->alias) table->alias_span = {table->alias->span.begin, SpanFrom(first).end};
  return table;
}

}  // namespace bowstring::parser
