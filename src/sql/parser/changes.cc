// INSERT, UPDATE, DELETE, TRUNCATE and MERGE.
#include <utility>

#include "runtime/recursion.h"
#include "sql/parser/parser.h"

namespace bowstring::parser {

using Action = ast::ChangeClause::Action;
using Match = ast::ChangeClause::Match;
using NewValues = ast::ChangeClause::Values;

bool Parser::AtChange() const {
  const auto at_verb = [&](size_t ahead) {
    return AtAny({"insert", "update", "delete", "truncate", "merge"}, ahead);
  };
  size_t ahead = At("explain") ? 1 : 0;
  while (ahead > 0 && AtAny({"analyze", "lineage", "graphviz"}, ahead)) ++ahead;
  if (!At("with", ahead)) return at_verb(ahead);
  // The last CTE ends with the first bracket that neither AS nor a comma follows.
  while (Peek(ahead).kind != Token::Kind::kEnd) {
    const bool is_bracket = At("(", ahead);
    ahead = is_bracket ? closers_[at_ + ahead] + 1 - at_ : ahead + 1;
    if (is_bracket && !AtAny({"as", ","}, ahead)) return at_verb(ahead);
  }
  return false;
}

// RETURNING is not reserved, so where an alias could stand, what follows it decides.
bool Parser::AtReturning() const {
  if (!is_in_change_ || !At("returning")) return false;
  if (Peek(1).kind == Token::Kind::kEnd || AtAny({",", ")", "returning"}, 1) || At("join", 2))
    return false;
  return !IsReservedWord(Peek(1).key) ||
         AtAny({"not", "null", "true", "false", "case", "cast"}, 1) ||
         (AtAny({"left", "right"}, 1) && At("(", 2));
}

Parser::StatementNode Parser::Change() {
  is_in_change_ = true;
  ast::CommonClauses common;
  if (Accept("explain")) {
    using enum ast::CommonClauses::Explain;
    if (At("analyze")) Unsupported("EXPLAIN ANALYZE of a statement that changes a table");
    common.explain = Accept("lineage") ? kLineage : kPlan;
    common.as_graphviz = Accept("graphviz");
  }
  if (Accept("with")) {
    const auto with = MakeTreeNode<ast::Query>();
    with->recursive = Accept("recursive");
    do Try([&] { with->ctes.push_back(Cte()); });
    while ((Accept(",") && !AtAny({")", "]", "}"})) || ResumeCtes());
    common.with = with;
  }
  const auto finish = [&](auto statement) -> StatementNode {
    Synchronize({"returning"});
    if (Accept("returning")) SelectItems(&common.returning, false);
    statement.common = std::move(common);
    return statement;
  };
  if (Accept("insert")) return finish(Insert(&common.alias));
  if (Accept("merge")) return finish(Merge(&common.alias));
  return finish(UpdateOrDelete(&common.alias));
}

ast::Insert Parser::Insert(std::optional<Identifier>* alias) {
  const size_t first = at_;
  if (At("overwrite")) Unsupported("INSERT OVERWRITE");
  ast::Insert insert;
  if (Accept("or")) {
    ast::ChangeClause clause;
    if (!Accept("ignore")) {
      Expect("replace");
      clause = {.action = Action::kUpdate, .values = NewValues::kByName};
    }
    clause.span = SpanFrom(first);
    insert.on_conflict = {.clause = std::move(clause)};
  }
  Assume("into");
  Accept("table");
  insert.table = TargetName();
  if (Accept("as")) *alias = AnyWord();
  insert.by_name = !AcceptAll({"by", "position"}) && AcceptAll({"by", "name"});
  if (!insert.by_name && At("(") && !AtParenthesizedQuery()) insert.columns = NameList();
  if (insert.by_name || !insert.columns.empty() || !AcceptAll({"default", "values"}))
    insert.query = Query();
  if (!insert.on_conflict && At("on")) Try([&] { insert.on_conflict = ConflictClause(); });
  return insert;
}

ast::ConflictClause Parser::ConflictClause() {
  const size_t first = at_;
  Expect("on");
  Expect("conflict");
  ast::ConflictClause conflict;
  if (At("("))
    conflict.columns = NameList();
  else if (AcceptAll({"on", "constraint"}))
    conflict.constraint = Word();
  conflict.clause.span = SpanFrom(first);
  Assume("do");
  if (Accept("nothing")) return conflict;
  Assume("update");
  conflict.clause.action = Action::kUpdate;
  conflict.clause.assignments = Assignments();
  if (Accept("where")) Condition(&conflict.clause.condition);
  return conflict;
}

std::vector<ast::Assignment> Parser::Assignments() {
  Assume("set");
  const auto column = [&] {
    Expects(WordRole::Kind::kTargetColumn);
    return DottedName();
  };
  return ClauseItems([&] {
    ast::Assignment assignment;
    assignment.columns = At("(") ? Parenthesized(column) : std::vector<Name>(1, column());
    Assume("=");
    assignment.value = Expression();
    return assignment;
  });
}

Name Parser::ChangedTable() {
  if (Peek().kind != Token::Kind::kString) return TargetName();
  throw Failure(Error(ErrorCode::kNotSupported, "a file cannot be changed")
                    .At(Peek().span)
                    .Hint("load it with CREATE TABLE AS, change that table, and write it with COPY")
                    .ToStatus());
}

ast::UpdateOrDelete Parser::UpdateOrDelete(std::optional<Identifier>* alias) {
  ast::UpdateOrDelete change{.clause = {Action::kDelete}};
  if (Accept("truncate")) {
    Accept("table");
    change.table = ChangedTable();
    return change;
  }
  const bool updates = Accept("update");
  if (!updates) {
    Expect("delete");
    Assume("from");
  }
  change.table = ChangedTable();
  if (!At("set")) *alias = Alias();
  if (updates) change.clause = {.action = Action::kUpdate, .assignments = Assignments()};
  Synchronize({"using"});
  const bool may_lack_table = MayHaveSkippedTable();
  if (Accept(updates ? "from" : "using")) change.from = CommaList([&] { return JoinedTables(); });
  if (may_lack_table) change.from.push_back(UnknownTable());
  if (Accept("where")) Condition(&change.clause.condition);
  return change;
}

ast::Merge Parser::Merge(std::optional<Identifier>* alias) {
  Assume("into");
  ast::Merge merge{ChangedTable()};
  *alias = Alias();
  Assume("using");
  const size_t before = failures();
  merge.source = JoinedTables(true);
  if (Accept("on"))
    merge.on = Expression();
  else if (Accept("using"))
    Try([&] { merge.using_columns = NameList(); });
  else
    merge.on = MissingCondition(merge.source.get(), before);
  if (!At("when")) Synchronize({});
  std::vector<Match> settled;
  do {
    ast::ChangeClause& clause = merge.clauses.emplace_back();
    Try([&] {
      WhenClause(&clause);
      if (std::ranges::count(settled, clause.match) == 0 || failures() > before) return;
      Fail(ErrorCode::kInvalidQuery, clause.span,
           "no row reaches this clause, as an earlier one of its kind has no condition");
    });
    if (clause.condition == nullptr) settled.push_back(clause.match);
    if (!At("when")) Synchronize({});
  } while (At("when"));
  return merge;
}

void Parser::WhenClause(ast::ChangeClause* clause) {
  const size_t first = at_;
  const size_t before = failures();
  Expect("when");
  if (Accept("not")) clause->match = Match::kNotMatched;
  Assume("matched");
  if (clause->match == Match::kNotMatched && !AcceptAll({"by", "target"}) &&
      AcceptAll({"by", "source"}))
    clause->match = Match::kNotMatchedBySource;
  if (Accept("and")) clause->condition = Expression();
  // A broken clause sees both sides, as it may have been meant for either.
  if (!At("then") && Synchronize({"then", "update", "insert", "delete"}))
    clause->match = Match::kMatched;
  Assume("then");
  MergeAction(clause);
  clause->span = SpanFrom(first);
  if (failures() > before) {
    for (NodePtr& value : clause->row) value = Hole(first, {value});
    return;
  }
  if (clause->match == Match::kNotMatched &&
      (clause->action == Action::kUpdate || clause->action == Action::kDelete)) {
    Fail(ErrorCode::kInvalidQuery, clause->span,
         "WHEN NOT MATCHED has no row of the target to update or delete");
  }
  if (clause->match == Match::kNotMatchedBySource && clause->values != NewValues::kWritten) {
    Fail(ErrorCode::kInvalidQuery, clause->span,
         "WHEN NOT MATCHED BY SOURCE has no row of the source to take the values of");
  }
}

void Parser::MergeAction(ast::ChangeClause* clause) {
  const auto whole_row = [&] {
    if (AcceptAll({"by", "name"})) return NewValues::kByName;
    return AcceptAll({"by", "position"}) ? NewValues::kByPosition : NewValues::kStar;
  };
  if (Accept("update")) {
    clause->action = Action::kUpdate;
    if (AcceptAll({"set", "*"}) || !At("set"))
      clause->values = whole_row();
    else
      clause->assignments = Assignments();
  } else if (Accept("insert")) {
    clause->action = Action::kInsert;
    if (AtAny({"(", "values"})) {
      if (At("(")) clause->columns = NameList();
      Assume("values");
      clause->row = Parenthesized([&] { return Expression(); });
    } else if (!AcceptAll({"default", "values"})) {
      clause->values = whole_row();
      Accept("*");
    }
  } else if (Accept("delete")) {
    clause->action = Action::kDelete;
  } else if (Accept("error")) {
    clause->action = Action::kError;
    if (!At("when") && !AtReturning() && Peek().kind != Token::Kind::kEnd)
      clause->message = Expression();
  } else if (!AcceptAll({"do", "nothing"})) {
    Expected("UPDATE, INSERT, DELETE, DO NOTHING or ERROR");
  }
}

}  // namespace bowstring::parser
