// What stands in FROM.
#include "common/collections.h"
#include "runtime/recursion.h"
#include "sql/parser/recovery.h"

namespace bowstring::parser {

ast::TableRefPtr Parser::JoinedTables(bool has_condition) {
  const Nesting nesting(*this, &depth_);
  const OnExit leave([this, was = std::exchange(is_in_from_, true)] { is_in_from_ = was; });
  const size_t first = at_;
  ast::TableRefPtr table = TableOrUnknown();
  // PIVOT applies to all that is joined before it, and more may be joined after.
  for (size_t pivots = 1;; ++pivots) {
    ast::JoinedTable joined{table};
    while (auto join = recovery_ != nullptr ? RecoveredJoin(has_condition) : Join())
      joined.joins.push_back(std::move(*join));
    if (!joined.joins.empty()) {
      table = MakeTreeNode<ast::TableRef>(
          ast::TableRef{.node = std::move(joined), .span = SpanFrom(first)});
    }
    if (!AtPivotClause()) return table;
    const Nesting check(*this, &query_depth_, pivots);
    const size_t before = failures();
    Try([&] { table = PivotClause(first, table); });
    if (failures() > before) table = WithUnknownColumns(table);
  }
}

// Whether a join starts with a word that could be an alias.
bool Parser::AtJoin() const {
  if (At("asof")) {
    return AtAny({"join", "inner", "left", "right", "full"}, 1) ||
           (AtAny({"semi", "anti"}, 1) && At("join", 2));
  }
  return AtAny({"semi", "anti", "positional"}) && AtAny({"join", "left"}, 1);
}

std::optional<ast::Join> Parser::Join() {
  const size_t first = at_;
  if (AcceptAll({"positional", "join"})) {
    return ast::Join{.type = JoinType::kFull,
                     .right = TableOrUnknown(),
                     .span = {tokens_[first].span.begin, tokens_[first + 1].span.end},
                     .pairing = ast::JoinPairing::kPositional};
  }
  ast::Join join{.natural = Accept("natural")};
  if (!join.natural && Accept("asof")) join.pairing = ast::JoinPairing::kAsOf;
  if (join.natural) join.text.natural = {SpanFrom(first).begin, Peek().span.begin};
  const bool cross = at_ == first && Accept("cross");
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
    join.right = TableOrUnknown();
    join.text.keys = {SpanFrom(first).end, SpanFrom(first).end};
    return join;
  }
  // In `a JOIN b JOIN c ON x ON y`, the first condition is the second join's.
  const size_t before = failures();
  join.right = JoinedTables(true);
  const size_t condition = at_;
  if (Accept("on")) {
    join.on = Expression();
  } else if (Accept("using")) {
    Try([&] { join.using_columns = ColumnNames(WordRole::Kind::kJoinKey); });
    if (failures() > before) recovery_->damage.has_broken_from = true;
    join.text.keys = SpanFrom(condition);
  } else {
    join.on = MissingCondition(join.right.get(), before);
  }
  return join;
}

ast::TableRefPtr Parser::Table() {
  std::optional<Identifier> prefix;
  if (At(":", 1)) {
    prefix = NameOrString();
    Advance();
  }
  const size_t first = at_;
  auto table = MakeTreeNode<ast::TableRef>();
  const bool lateral = Accept("lateral");
  Expects(WordRole::Kind::kTable);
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
    if (table->alias && !prefix) return table;
    if (table->alias || table->sample)
      table = MakeTreeNode<ast::TableRef>(ast::TableRef{ast::DerivedTable{SelectFrom(table)}});
  } else if (Peek().kind == Token::Kind::kString) {
    table->node = ast::FileTable{String()};
  } else {
    if (!AtName() && !At(".", 1)) Expected("a table name");
    table->node = ast::NamedTable{DottedName()};
  }
  table->span = SpanFrom(first);
  if (prefix) {
    table->alias_span = prefix->span;
    table->alias = std::move(prefix);
  }
  const size_t suffixes = at_;
  const size_t before = failures();
  Try([&] { TableSuffixes(table.get()); });
  if (failures() == before) return table;
  Doubt(suffixes);
  recovery_->damage.has_broken_from = recovery_->has_lost_table = true;
  table->column_aliases.clear();
  return table;
}

void Parser::TableSuffixes(ast::TableRef* table) {
  const auto at_sample = [&] {
    const Token::Kind next = Peek(1).kind;
    return At("tablesample") && (next == Token::Kind::kNumber || next == Token::Kind::kParameter ||
                                 AtAny({"(", "-"}, 1) || (AtName(1) && At("(", 2)));
  };
  if (!table->alias && !AtJoin() && !AtPivotClause() && !at_sample()) {
    table->alias = AliasOrString();
    if (table->alias && At("(")) table->column_aliases = ColumnNames();
    if (table->alias) table->alias_span = {table->alias->span.begin, tokens_[at_ - 1].span.end};
  }
  if (Accept("tablesample")) table->sample = Sample();
}

Identifier Parser::NameOrString(std::string_view what) {
  if (Peek().kind != Token::Kind::kString || Peek().text.empty()) return Word(what);
  const Token& token = Advance();
  return {token.text, token.span};
}

std::optional<Identifier> Parser::AliasOrString() {
  if (!At("as") || Peek(1).kind != Token::Kind::kString) return Alias();
  Advance();
  return NameOrString();
}

Name Parser::ColumnNames(WordRole::Kind role) {
  Expect("(");
  Name names = ClauseList([&] {
    Expects(role);
    return NameOrString("a column name");
  });
  Expect(")");
  return names;
}

}  // namespace bowstring::parser
