// PIVOT, UNPIVOT, DESCRIBE, SUMMARIZE and SAMPLE. None of these words is reserved, so where one
// could also be a name, the tokens after it decide.
#include "common/collections.h"
#include "runtime/recursion.h"
#include "sql/parser/parser.h"

namespace bowstring::parser {
namespace {

// Changes an item of a list, or each part of a row, and keeps any alias.
NodePtr MapParts(const NodePtr& item, NodePtr (*change)(const NodePtr&)) {
  if (item->As<syntax::Alias>() == nullptr && !item->Is(syntax::Operator::kRow))
    return change(item);
  CheckStackDepth();
  return syntax::Make(item->payload,
                      Map(item->args, [&](const NodePtr& part) { return MapParts(part, change); }),
                      item->span);
}

// Among the columns of UNPIVOT, a value stands for the column that PIVOT would make of it.
NodePtr ValueAsColumn(const NodePtr& node) {
  const auto* literal = node->As<syntax::Literal>();
  if (literal == nullptr || literal->value.is_null()) return node;
  return syntax::Make(syntax::Column{{{ValueText(literal->value)}}}, {}, node->span);
}

}  // namespace

size_t Parser::PastBrackets(size_t ahead) const {
  return At("(", ahead) ? closers_[at_ + ahead] + 1 - at_ : ahead + 1;
}

bool Parser::AtClose(size_t ahead) const {
  return At(")", ahead) || Peek(ahead).kind == Token::Kind::kEnd;
}

bool Parser::AtTableOperator(size_t ahead) const {
  const bool pivots = AtAny({"pivot", "pivot_wider", "unpivot", "pivot_longer"}, ahead);
  if (!pivots && !AtAny({"describe", "desc", "summarize"}, ahead)) return false;
  size_t next = ahead + 1;
  if (!pivots) {
    while (At("(", next)) ++next;
    if (AtAny({"select", "with", "from", "table", "pivot", "unpivot"}, next) ||
        (At("values", next) && At("(", next + 1)))
      return true;
    next = ahead + 1;
    if (AtAny({"isnull", "notnull", "div", "rlike", "glob"}, next)) return false;
    if (!AtName(next) && Peek(next).kind != Token::Kind::kString) return false;
    for (++next; At(".", next);) next += 2;
    return AtClose(At("(", next) ? PastBrackets(next) : next);
  }
  // A clause of its own follows the table, which is an ON or USING that no join takes.
  int open_joins = 0;
  for (; !AtClose(next) && !At(",", next); next = PastBrackets(next)) {
    if (At(".", next - 1)) continue;
    if (At("group", next) && At("by", next + 1)) return true;
    if (AtAny({"on", "using"}, next) && --open_joins < 0) return true;
    if (At("join", next)) ++open_joins;
    if (AtAny({"cross", "natural"}, next) || (At("positional", next) && At("join", next + 1)))
      --open_joins;
  }
  return false;
}

bool Parser::TableOperator(ast::Query* query) {
  if (Accept("pivot") || Accept("pivot_wider")) {
    query->body = Pivot();
  } else if (Accept("unpivot") || Accept("pivot_longer")) {
    query->body = Unpivot();
  } else if (AtAny({"describe", "desc", "summarize"})) {
    const bool has_statistics = Advance().key == "summarize";
    query->body =
        ast::Description{AtQuery() || At("(") ? Query() : SelectFrom(Table()), has_statistics};
  } else {
    return false;
  }
  return true;
}

NodePtr Parser::AliasedItem() {
  size_t ahead = 0;
  while (At(".", ahead + 1)) ahead += 2;
  if (At("*", ahead)) return SelectItem();
  const size_t first = at_;
  const NodePtr value = Expression();
  const auto alias = AliasOrString();
  return alias ? Make(first, syntax::Alias{*alias}, {value}) : value;
}

syntax::PivotColumn Parser::PivotColumn() {
  size_t ahead = 0;
  while (!AtClose(ahead) && !AtAny({"in", ",", "using", "group", "order"}, ahead))
    ahead = PastBrackets(ahead);
  const NodePtr key = Expression(At("in", ahead) ? kOther : kNone);
  syntax::PivotColumn column{{key}};
  if (!Accept("in")) return column;
  const size_t first = at_;
  if (AtParenthesizedQuery()) {
    column.query = ParenthesizedQuery();
  } else if (Accept("(")) {
    if (key->Is(syntax::Operator::kRow)) column.keys = key->args;
    column.values = ClauseList([&] { return AliasedItem(); });
    Expect(")");
  } else {
    const LogicalType type = Type();
    column.enumeration = Make(first, syntax::Cast{type}, {Make(first, syntax::Literal{})});
  }
  return column;
}

void Parser::PivotAggregates(syntax::Pivot* pivot) {
  pivot->aggregates = ClauseList([&] {
    const size_t first = at_;
    NodePtr item = AliasedItem();
    pivot->aggregate_spans.push_back(SpanFrom(first));
    return item;
  });
}

NodeList Parser::PivotGroups() {
  if (!AcceptAll({"group", "by"})) return {};
  return ClauseList([&] {
    const size_t first = at_;
    Expects(WordRole::Kind::kValue);
    const bool is_string = Peek().kind == Token::Kind::kString;
    return Make(first, syntax::Column{is_string ? Name{{String()}} : DottedName()});
  });
}

ast::Pivot Parser::Pivot() {
  ast::Pivot pivot{{JoinedTables(true)}};
  if (!AtAny({"on", "using", "group"})) Expected("ON, USING or GROUP BY");
  if (Accept("on")) pivot.clauses.on = ClauseList([&] { return PivotColumn(); });
  if (Accept("using")) PivotAggregates(&pivot.clauses);
  pivot.clauses.group_by = PivotGroups();
  return pivot;
}

NodeList Parser::UnpivotColumns() {
  return ClauseList([&] { return MapParts(AliasedItem(), ValueAsColumn); });
}

ast::Unpivot Parser::Unpivot() {
  ast::Unpivot unpivot{{JoinedTables(true)}};
  Expect("on");
  unpivot.clauses.columns = UnpivotColumns();
  if (!Accept("into")) return unpivot;
  Expect("name");
  unpivot.clauses.name = NameOrString();
  if (!Accept("values")) Expect("value");
  unpivot.clauses.values = At("(") ? ColumnNames() : ClauseList([&] { return NameOrString(); });
  return unpivot;
}

bool Parser::AtPivotClause() const {
  if (At("unpivot") && AtAny({"include", "exclude"}, 1)) return At("nulls", 2);
  return AtAny({"pivot", "unpivot"}) && At("(", 1);
}

ast::TableRefPtr Parser::PivotClause(size_t first, ast::TableRefPtr source) {
  auto query = MakeTreeNode<ast::Query>();
  if (Accept("pivot")) {
    syntax::Pivot& pivot = query->body.emplace<ast::Pivot>(ast::Pivot{{std::move(source)}}).clauses;
    Expect("(");
    PivotAggregates(&pivot);
    Expect("for");
    const size_t before = failures();
    do pivot.on.push_back(PivotColumn());
    while (!AtClose(0) && !At("group") && failures() == before);
    pivot.group_by = PivotGroups();
  } else {
    Expect("unpivot");
    syntax::Unpivot& unpivot =
        query->body.emplace<ast::Unpivot>(ast::Unpivot{{std::move(source)}}).clauses;
    unpivot.includes_nulls = !AcceptAll({"exclude", "nulls"}) && AcceptAll({"include", "nulls"});
    Expect("(");
    unpivot.values = At("(") ? ColumnNames() : Name{NameOrString()};
    Expect("for");
    unpivot.name = NameOrString();
    Expect("in");
    Expect("(");
    unpivot.columns = UnpivotColumns();
    Expect(")");
  }
  Expect(")");
  query->span = SpanFrom(first);
  auto table = MakeTreeNode<ast::TableRef>(
      ast::TableRef{.node = ast::DerivedTable{query}, .span = query->span});
  TableSuffixes(table.get());
  return table;
}

// `10 ROWS`, `10% (bernoulli, 7)`, or `reservoir(10%) REPEATABLE (7)`.
syntax::Sample Parser::Sample() {
  using enum syntax::Sample::Size;
  const auto method = [&] {
    if (!AtAny({"reservoir", "bernoulli", "system"})) Expected("RESERVOIR, BERNOULLI or SYSTEM");
    return Advance().key;
  };
  const size_t first = at_;
  std::string name = AtName() && At("(", 1) ? method() : "";
  const bool has_brackets = Accept("(");
  syntax::Sample sample{.size = Prefix()};
  // The standard's BERNOULLI (10) is a percentage.
  const bool is_percent =
      Accept("%") || Accept("percent") || (!Accept("rows") && !name.empty() && name != "reservoir");
  if (has_brackets) {
    Expect(")");
  } else if (Accept("(")) {
    name = method();
    if (Accept(",")) sample.seed = Prefix();
    Expect(")");
  }
  if (is_percent) {
    sample.unit = name == "reservoir" ? kPercent : kChance;
  } else if (!name.empty() && name != "reservoir") {
    Fail(ErrorCode::kInvalidQuery, SpanFrom(first),
         "only a reservoir sample takes a number of rows; give this one a percentage");
  }
  if (!sample.seed && AcceptAll({"repeatable", "("})) {
    sample.seed = Expression();
    Expect(")");
  }
  return sample;
}

}  // namespace bowstring::parser
