// Recovering in the clauses of a query. Where a table or a column may have been lost, the tree gets
// one that is unknown, so that the binder blames no name for being missing.
#include "binder/advice/notes.h"
#include "common/collections.h"
#include "runtime/recursion.h"
#include "sql/parser/recovery.h"

namespace bowstring::parser {
namespace {

ast::TableRefPtr TableOf(ast::QueryPtr query) {
  const Span span = query->span;
  return MakeTreeNode<ast::TableRef>(
      ast::TableRef{.node = ast::DerivedTable{std::move(query)}, .span = span});
}

}  // namespace

void Parser::AddUnknownColumns(syntax::Select* select) const {
  select->items.push_back(
      Make(at_, syntax::Alias{{std::string(kUnknownColumns)}}, {Hole(at_, {})}));
  select->item_spans.push_back(SpanFrom(at_));
}

Parser::MutableQuery Parser::UnknownQuery() const {
  auto query = MakeTreeNode<ast::Query>();
  AddUnknownColumns(&query->body.emplace<ast::Select>().clauses);
  query->span = SpanFrom(at_);
  return query;
}

ast::TableRefPtr Parser::UnknownTable() const { return TableOf(UnknownQuery()); }

Parser::MutableQuery Parser::WithUnknownColumns(const MutableQuery& query) {
  MutableQuery all = SelectFrom(WithUnknownColumns(TableOf(query)));
  all->span = query->span;
  return all;
}

ast::TableRefPtr Parser::WithUnknownColumns(const ast::TableRefPtr& table) {
  const MutableQuery all = SelectFrom(table);
  all->span = table->span;
  AddUnknownTable(all.get());
  return TableOf(all);
}

void Parser::AddUnknownTable(ast::Query* query) const {
  if (auto* select = std::get_if<ast::Select>(&query->body)) select->from.push_back(UnknownTable());
}

void Parser::NoteDamage(size_t first, size_t repairs_before) {
  if (repairs() == repairs_before) return;
  std::vector<Span>& queries = recovery_->damage.queries;
  while (!queries.empty() && queries.back().begin >= tokens_[first].span.begin) queries.pop_back();
  queries.push_back(SpanFrom(first));
}

// A query has operands, tables and a FROM of its own.
Parser::MutableQuery Parser::RecoveredQuery() {
  const bool is_bracketed = at_ > 0 && tokens_[at_ - 1].key == "(";
  recovery_->bracketed_queries += is_bracketed ? 1 : 0;
  const OnExit leave([this, is_bracketed, operands = recovery_->operands.size(),
                      has_lost_table = std::exchange(recovery_->has_lost_table, false),
                      is_in_from = std::exchange(is_in_from_, false)] {
    recovery_->bracketed_queries -= is_bracketed ? 1 : 0;
    recovery_->operands.resize(std::min(operands, recovery_->operands.size()));
    recovery_->has_lost_table = has_lost_table;
    is_in_from_ = is_in_from;
  });
  MutableQuery query = WholeQuery();
  if (recovery_->has_lost_table) AddUnknownTable(query.get());
  return query;
}

// If so, a clause that is out of place is taken for the outer query's.
bool Parser::MayLackBracket() const {
  return recovery_->has_unclosed_bracket && recovery_->bracketed_queries > 0;
}

// A second SELECT is read as if UNION stood before it. It may as well be a subquery without its
// bracket, or a word too many, so each side may lack tables of the other.
Parser::MutableQuery Parser::AssumeUnions(size_t first, MutableQuery left) {
  while (recovery_ != nullptr && At("select") && !MayLackBracket()) {
    ReportMisplaced();
    const MutableQuery right = SetOperations(false);
    AddUnknownTable(left.get());
    AddUnknownTable(right.get());
    auto both = MakeTreeNode<ast::Query>();
    both->body = ast::SetOperation{.all = true, .inputs = {left, right}};
    both->span = SpanFrom(first);
    left = std::move(both);
  }
  return left;
}

Parser::MutableQuery Parser::RecoveredTerm() {
  const auto at_term = [&] {
    return AtAny({"(", "select", "from", "values", "table", "describe", "desc", "summarize",
                  "pivot", "pivot_wider", "unpivot", "pivot_longer"});
  };
  if (!at_term()) {
    ReportMisplaced("a query");
    SkipTo({"values"});
    if (!AtAny({"select", "values"})) return UnknownQuery();
  }
  const size_t before = failures();
  MutableQuery query;
  if (!Try([&] { query = QueryTerm(); })) return UnknownQuery();
  const bool makes_columns = query->As<ast::Pivot>() || query->As<ast::Unpivot>();
  return makes_columns && failures() > before ? WithUnknownColumns(query) : query;
}

// Skips to the next CTE, if there is one before the statement's body.
bool Parser::ResumeCtes() {
  const auto at_body = [&] {
    return AtQuery() ||
           (is_in_change_ && AtAny({"insert", "update", "delete", "merge", "truncate"}));
  };
  const auto at_cte = [&] {
    const size_t as = At("(", 1) ? PastBrackets(1) : 1;
    return AtName() && At("as", as) && AtAny({"(", "materialized", "not"}, as + 1);
  };
  if (recovery_ == nullptr || at_body() || At("(")) return false;
  recovery_->damage.has_nameless_cte |= At("as");
  ReportMisplaced("a query");
  const size_t first = at_;
  while (!at_body() && !at_cte() && !AtBoundary())
    at_ = std::min(at_ + PastBrackets(0), tokens_.size() - 1);
  NoteSkipped(first);
  return at_cte();
}

// In `SELECT x LIMIT y FROM t`, the select list has not ended.
bool Parser::SkipToFrom() {
  if (recovery_ == nullptr || MayLackBracket()) return false;
  const auto at_close = [&](size_t ahead) {
    return AtClose(ahead) && (!At(")", ahead) || !recovery_->is_stray[at_ + ahead]);
  };
  size_t ahead = 0;
  while (!at_close(ahead) && !AtAny({"from", "select", "union", "intersect", "except"}, ahead))
    ahead = PastBrackets(ahead);
  if (ahead == 0 || !At("from", ahead) || At("distinct", ahead - 1)) return false;
  ReportMisplaced();
  NoteSkipped(std::exchange(at_, at_ + ahead));
  return true;
}

// Whether a clause follows that is out of order, or there twice.
bool Parser::ResumeClauses() {
  if (recovery_ == nullptr) return false;
  const bool has_skipped = Synchronize({});
  if (!AtAny({"from", "where", "group", "having", "qualify", "window"})) return false;
  if (!has_skipped && MayLackBracket()) return false;
  ReportMisplaced();
  if (!Accept("from")) return true;
  recovery_->has_lost_table = true;
  SkipTo({});
  return true;
}

bool Parser::AcceptWithBy(std::string_view keyword) {
  if (AcceptAll({keyword, "by"})) return true;
  if (recovery_ == nullptr || !At(keyword) || !AtClause()) return false;
  ReportMisplaced();
  ++at_;
  if (At("by", 1)) ++at_;
  Quieten();
  return true;
}

void Parser::Condition(NodePtr* clause) {
  const size_t first = at_;
  NodePtr condition = Expression();
  if (recovery_ == nullptr || (*clause == nullptr && AtBoundary())) {
    *clause = std::move(condition);
    return;
  }
  NodeList parts = {condition};
  if (*clause != nullptr) parts.push_back(*clause);
  // These may be inside a CASE or a BETWEEN that was skipped, so no more errors are reported.
  while (Synchronize({"and", "or"}) && (Accept("and") || Accept("or"))) {
    const OnExit speak(
        [this, from = std::exchange(recovery_->quiet_from, 0)] { recovery_->quiet_from = from; });
    parts.push_back(Expression());
    if (!AtBoundary()) Quieten();
  }
  *clause = Hole(first, std::move(parts));
}

bool Parser::MayHaveSkippedTable() const {
  if (recovery_ == nullptr || recovery_->skipped.second != at_) return false;
  bool has_name = false;
  bool compares = false;
  for (size_t i = recovery_->skipped.first; i < at_; ++i) {
    const Token& token = tokens_[i];
    if (token.key == "on" || token.key == "using") return true;
    has_name |= token.kind != Token::Kind::kSymbol && token.kind != Token::Kind::kNumber &&
                !IsReservedWord(token.key);
    compares |= token.key.find_first_of("<=>") != std::string::npos;
  }
  return has_name && !compares;
}

ast::TableRefPtr Parser::RecoveredTable() {
  const size_t first = at_;
  const size_t before = repairs();
  ast::TableRefPtr table;
  if (!Try([&] { table = Table(); })) {
    recovery_->damage.has_broken_from = true;
    if (at_ == first) SkipBadName();
    return UnknownTable();
  }
  auto* function = std::get_if<ast::TableFunction>(&table->node);
  if (function == nullptr || repairs() == before) return table;
  // What it would give for the arguments that are left is of no use.
  NodeList args = function->call->args;
  NodePtr& last = args.empty() ? args.emplace_back(Hole(at_, {})) : args.back();
  last = Hole(first, {last});
  function->call = Make(function->call->span, function->call->payload, std::move(args));
  return table;
}

std::optional<ast::Join> Parser::RecoveredJoin(bool has_condition) {
  while (!std::exchange(recovery_->has_lost_table, false)) {
    std::optional<ast::Join> join;
    if (Try([&] { join = Join(); })) {
      if (join || At(",") || AtBoundary() || AtPivotClause() ||
          (has_condition && AtAny({"on", "using"})))
        return join;
      ReportMisplaced();
    }
    if (has_condition) {
      SkipTo({",", "join", "inner", "left", "right", "full", "cross", "natural", "on", "using"});
    } else {
      SkipTo({",", "join", "inner", "left", "right", "full", "cross", "natural"});
    }
    recovery_->damage.has_broken_from = true;
    recovery_->has_lost_table |= MayHaveSkippedTable();
  }
  return ast::Join{.right = UnknownTable()};
}

NodePtr Parser::MissingCondition(ast::TableRef* right, size_t failures_before) {
  if (failures() > failures_before) Quieten();
  ReportMisplaced("ON or USING");
  recovery_->damage.has_broken_from = true;
  // In `a JOIN b JOIN c ON x`, the condition was meant to see `a` too.
  if (auto* joined = std::get_if<ast::JoinedTable>(&right->node))
    joined->joins.insert(joined->joins.begin(), ast::Join{.right = UnknownTable()});
  return Hole(at_, {});
}

}  // namespace bowstring::parser
