// A recursive-descent parser, with precedence climbing for expressions. A fault is thrown as a
// Failure, which the functions of sql/parse.h catch. For tools, it can recover: see recovery.cc.
#pragma once

#include <functional>
#include <string_view>
#include <vector>

#include "sql/parser/token_stream.h"
#include "sql/recovery.h"
#include "syntax/statement.h"

namespace bowstring::parser {

using syntax::NodeList;
using syntax::NodePtr;

// From the loosest to the tightest.
enum Precedence : uint8_t {
  kNone,
  kOr,
  kAnd,
  kNot,
  kIs,
  kCompare,
  kPredicate,
  kOther,
  kSum,
  kProduct,
  kPower,
  kAtZone,
  kSign
};

struct Recovery;

class Parser : TokenStream {
 public:
  explicit Parser(std::vector<Token> tokens, Recovery* recovery = nullptr);

  std::optional<ast::Statement> RecoveredStatement();  // recovery.cc

  ast::Statement Statement();  // statements.cc
  LogicalType Type();          // types.cc
  NodePtr SelectItem();
  void ExpectEnd();

 private:
  // parser.cc
  void Expect(std::string_view key);
  Identifier Word(std::string_view what = "a name");
  // After a dot or AS, where a keyword is a name too.
  Identifier AnyWord();
  Name DottedName();
  Name NameList();

  template <typename Item>
  auto CommaList(Item item) {
    std::vector<decltype(item())> items;
    do items.push_back(item());
    while (Accept(",") && !AtAny({")", "]", "}"}));
    return items;
  }
  template <typename Item>
  auto Parenthesized(Item item) {
    Expect("(");
    auto items = CommaList(item);
    while (ResumeInBrackets()) std::ranges::move(CommaList(item), std::back_inserter(items));
    Expect(")");
    return items;
  }

  // recovery.cc and skipping.cc. Without recovery, the first group does nothing or throws the
  // error.

  // False if `parse` has failed. Then the brackets that it has opened are skipped.
  template <typename Parse>
  bool Try(Parse parse) {
    if (recovery_ != nullptr) return TryRecovering(parse);
    parse();
    return true;
  }
  // For an expression that starts at `first`.
  template <typename Parse>
  NodePtr OrHole(size_t first, Parse parse) {
    return recovery_ != nullptr ? RecoverExpression(first, parse) : parse();
  }
  // Like Expect, but goes on as if the key were there.
  void Assume(std::string_view key);
  // After an item: true if what follows has to be skipped, up to a follower or the next clause.
  bool Synchronize(Keys followers);
  // After a list in brackets: true if more items follow what has to be skipped.
  bool ResumeInBrackets();
  // The last expression has names that mean nothing outside the one around it.
  void ForgetOperand();
  void Report(const Status& failure);
  void ReportMisplaced(std::string_view expected);
  bool LacksName() const;
  size_t failures() const;
  size_t repairs() const;
  void Expects(WordRole::Kind kind) {
    if (recovery_ != nullptr) NoteRole(kind);
  }
  Name TargetName();

  bool TryRecovering(const std::function<void()>& parse);
  NodePtr RecoverExpression(size_t first, const std::function<NodePtr()>& parse);
  NodePtr Hole(size_t first, NodeList parts) const;
  void ReportMisplaced();
  void Quieten();
  bool AtClause() const;
  bool AtBoundary() const;
  void SkipTo(Keys stops, bool stops_at_clause = true);
  void SkipInBrackets(std::string_view separator);
  void SkipBadName();
  void SkipRest();
  void Close(std::string_view bracket);
  void NoteSkipped(size_t first);
  void DoubtNamesBefore(size_t token);
  void DoubtConnectives(size_t first);
  void Doubt(size_t first);
  void NoteRole(WordRole::Kind kind);

  // expressions.cc
  NodePtr Make(size_t first_token, syntax::Node::Payload payload, NodeList args = {}) const;
  static NodePtr Make(Span span, syntax::Node::Payload payload, NodeList args);
  NodePtr MakeCall(size_t first_token, std::string name, NodeList args) const;
  NodePtr Expression(int least_precedence = 0);
  NodeList Expressions();
  int PrecedenceAhead() const;
  NodePtr Prefix();
  NodePtr Infix(size_t first, NodePtr left, int precedence);
  NodePtr Predicate(size_t first, const NodePtr& left);
  NodePtr PatternTest(size_t first, const NodePtr& left);
  NodePtr IsTest(size_t first, const NodePtr& left);
  NodePtr Quantified(size_t first, const NodePtr& left, CompareOp op);
  NodePtr Postfix(size_t first, NodePtr operand);

  // subscripts.cc
  NodePtr Subscript(size_t first, const NodePtr& operand);
  NodePtr SliceBound();

  // primaries.cc
  NodePtr Primary();
  NodePtr Number(size_t first, bool negative);
  NodePtr Parameter();
  NodePtr InParentheses();
  NodePtr ListLiteral(size_t first);
  NodePtr StructLiteral();
  NodePtr MapLiteral();
  NodePtr Case();
  NodePtr Interval();  // intervals.cc
  NodePtr KeywordForm();

  // calls.cc
  // `receiver` is what stands before the dot of x.f().
  NodePtr Call(bool in_from = false, const NodePtr& receiver = nullptr);
  bool SpecialArguments(syntax::Call* call, NodeList* args);
  void CallSuffixes(syntax::Call* call, NodeList* args);
  syntax::WindowSpec WindowSpec();
  syntax::Frame Frame();
  syntax::SortItem SortItem();
  void SortDirection(syntax::SortItem* item);

  // lambdas.cc
  bool AtLambda(bool takes_arrow) const;
  NodePtr Lambda();
  NodePtr Comprehension(size_t first, const NodePtr& element);

  // select_items.cc
  bool AtStar() const;
  NodePtr Star();
  NodePtr MatchingColumns(size_t first, const NodePtr& star);
  NodePtr Columns();
  Identifier AliasName();
  std::optional<Identifier> Alias();

  // queries.cc
  using MutableQuery = std::shared_ptr<ast::Query>;
  bool AtQuery(size_t ahead = 0) const;
  bool AtParenthesizedQuery() const;
  MutableQuery Query() { return recovery_ != nullptr ? RecoveredQuery() : WholeQuery(); }
  MutableQuery WholeQuery();
  MutableQuery ParenthesizedQuery();
  MutableQuery SetOperations(bool intersections);
  MutableQuery QueryTerm();
  ast::Values Values();
  void Ordering(ast::Query* query);
  // False if none starts here.
  bool RowLimit(ast::Query* query);
  void Limit(ast::Query* query);
  NodePtr ColumnPosition();
  bool AtClauseEnd() const;
  // A list that may end with a comma.
  template <typename Item>
  auto ClauseList(Item item) {
    std::vector<decltype(item())> items;
    do items.push_back(item());
    while (Accept(",") && !AtClauseEnd());
    return items;
  }
  // A CommaList that is a whole clause. Recovery leaves out the items that fail.
  template <typename Item>
  auto ClauseItems(Item item) {
    std::vector<decltype(item())> items;
    do {
      Try([&] { items.push_back(item()); });
      Synchronize({","});
    } while (Accept(",") && !AtAny({")", "]", "}"}));
    return items;
  }
  ast::Cte Cte();
  ast::Select Select();
  void SelectItems(syntax::Select* select, bool may_end_with_comma);
  void LaterClauses(syntax::Select* select);
  void GroupBy(syntax::Select* select);
  syntax::GroupingElement GroupingElement();

  // recovery_in_queries.cc. The first group works without recovery too.
  // Sets the clause, which recovery may have met before.
  void Condition(NodePtr* clause);
  bool AcceptWithBy(std::string_view keyword);
  bool ResumeCtes();
  bool ResumeClauses();
  bool SkipToFrom();
  bool MayHaveSkippedTable() const;
  MutableQuery AssumeUnions(size_t first, MutableQuery left);
  void NoteDamage(size_t first, size_t repairs_before);
  NodePtr MissingCondition(ast::TableRef* right, size_t failures_before);

  MutableQuery RecoveredQuery();
  MutableQuery RecoveredTerm();
  ast::TableRefPtr RecoveredTable();
  std::optional<ast::Join> RecoveredJoin(bool has_condition);
  bool MayLackBracket() const;
  MutableQuery UnknownQuery() const;
  ast::TableRefPtr UnknownTable() const;
  MutableQuery WithUnknownColumns(const MutableQuery& query);
  ast::TableRefPtr WithUnknownColumns(const ast::TableRefPtr& table);
  void AddUnknownColumns(syntax::Select* select) const;
  void AddUnknownTable(ast::Query* query) const;

  // tables.cc. `has_condition` if ON or USING follows.
  ast::TableRefPtr JoinedTables(bool has_condition = false);
  ast::TableRefPtr TableOrUnknown() { return recovery_ != nullptr ? RecoveredTable() : Table(); }
  ast::TableRefPtr Table();
  void TableSuffixes(ast::TableRef* table);
  bool AtJoin() const;
  std::optional<ast::Join> Join();
  // These take a string for a name too.
  Identifier NameOrString(std::string_view what = "a name");
  std::optional<Identifier> AliasOrString();
  Name ColumnNames(WordRole::Kind role = WordRole::Kind::kOther);

  // table_operators.cc
  size_t PastBrackets(size_t ahead) const;
  bool AtClose(size_t ahead) const;
  bool AtTableOperator(size_t ahead) const;
  // False if none starts here.
  bool TableOperator(ast::Query* query);
  NodePtr AliasedItem();
  syntax::PivotColumn PivotColumn();
  void PivotAggregates(syntax::Pivot* pivot);
  NodeList PivotGroups();
  ast::Pivot Pivot();
  NodeList UnpivotColumns();
  ast::Unpivot Unpivot();
  bool AtPivotClause() const;
  ast::TableRefPtr PivotClause(size_t first, ast::TableRefPtr source);
  syntax::Sample Sample();

  // statements.cc
  using StatementNode = decltype(ast::Statement::node);
  StatementNode StatementBody();
  StatementNode Create();
  ast::CreateTable CreateTable(ast::OnConflict on_conflict, bool temporary);
  ast::Drop Drop();
  ast::Set Set();
  ast::Set Reset();
  void SettingScope();
  StatementNode Show();
  // SELECT `columns`, or all, FROM `table`.
  MutableQuery SelectFrom(ast::TableRefPtr table, const Name& columns = {});

  // definitions.cc. Nothing if no such statement starts here.
  std::optional<StatementNode> DefinitionStatement();
  // For what is kept beyond the statement. See syntax/definition.h.
  Parser RestWithoutSpans() const;
  ast::CreateMacro CreateMacro(ast::OnConflict on_conflict);
  ast::MacroOverload MacroOverload();
  ast::CreateType CreateType(ast::OnConflict on_conflict);
  ast::DropDefinition DropDefinition();
  ast::Prepare Prepare();
  ast::ExecutePrepared ExecutePrepared();
  // `a.b.f(x)`, as the chained call f(a.b, x).
  bool AtQualifiedCall() const;
  NodePtr QualifiedCall(bool in_from);
  // changes.cc
  bool AtChange() const;
  bool AtReturning() const;
  StatementNode Change();
  Name ChangedTable();
  ast::Insert Insert(std::optional<Identifier>* alias);
  ast::ConflictClause ConflictClause();
  ast::UpdateOrDelete UpdateOrDelete(std::optional<Identifier>* alias);
  std::vector<ast::Assignment> Assignments();
  ast::Merge Merge(std::optional<Identifier>* alias);
  void WhenClause(ast::ChangeClause* clause);
  void MergeAction(ast::ChangeClause* clause);

  // table_definitions.cc
  void TableElements(ast::CreateTable* table);
  void TableElement(ast::CreateTable* table);
  ast::ColumnDefinition ColumnDefinition();
  bool AtTableConstraint() const;
  ast::Constraint TableConstraint();
  ast::Constraint Constraint();
  ast::StoredExpression StoredExpression(bool ends_column = false);
  ast::Alter Alter();
  void AlterColumn(ast::Alter* alter);

  // files.cc
  StatementNode Copy();
  ast::CreateExternalTable CreateExternalTable(ast::OnConflict on_conflict);
  ast::Option Option();

  // attach.cc
  ast::Attach Attach();
  ast::Detach Detach();
  ast::Upkeep Upkeep(ast::Upkeep::Kind kind);

  // types.cc
  LogicalType NamedType();
  LogicalType Collation();
  LogicalType UserType();
  LogicalType StructType();
  LogicalType MapType();
  LogicalType EnumType();
  uint32_t ArraySize();
  int TypeArgument();
  void CloseAngle();

  // Null if the first error ends the parse.
  Recovery* recovery_;
  bool is_in_change_ = false;
  bool is_in_from_ = false;
  Depth depth_{limits::kNesting};
  Depth query_depth_{limits::kQueryNesting};
  Depth type_depth_{limits::kTypeNesting};
  Depth grouping_depth_{limits::kGroupingNesting};
  Name parameters_;
  int question_marks_ = 0;
};

// Whether `x -> y` is a lambda, and no JSON operator, as this function's second argument.
bool TakesLambda(std::string_view function);

// Whether a word in lower case starts a type that is not the session's.
bool IsBuiltInTypeName(std::string_view name);

// An integer, a decimal or, with an exponent or too many digits, a DOUBLE.
Result<Value> NumberValue(std::string_view text);

}  // namespace bowstring::parser
