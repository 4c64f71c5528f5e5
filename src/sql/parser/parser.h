// A recursive-descent parser, with precedence climbing for expressions. A fault is thrown as a
// Failure, which the functions of sql/parse.h catch.
#pragma once

#include <initializer_list>
#include <string_view>
#include <vector>

#include "common/limits.h"
#include "sql/lexer.h"
#include "syntax/statement.h"

namespace bowstring::parser {

using syntax::NodeList;
using syntax::NodePtr;
using Keys = std::initializer_list<std::string_view>;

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

class Parser {
 public:
  explicit Parser(std::vector<Token> tokens);

  ast::Statement Statement();  // statements.cc
  LogicalType Type();          // types.cc
  NodePtr SelectItem();
  void ExpectEnd();

 private:
  // How deep the parser is in one kind of nesting.
  struct Depth {
    const SizeLimit& limit;
    size_t levels = 0;
  };

  // Counts levels of nesting for as long as it lives.
  class Nesting {
   public:
    Nesting(const Parser& parser, Depth* depth, size_t levels = 1);
    Nesting(const Nesting&) = delete;
    Nesting& operator=(const Nesting&) = delete;
    ~Nesting() { depth_->levels -= levels_; }

   private:
    Depth* depth_;
    size_t levels_;
  };

  // parser.cc. A key is a keyword in lower case, or a symbol.
  const Token& Peek(size_t ahead = 0) const {
    return tokens_[std::min(at_ + ahead, tokens_.size() - 1)];
  }
  const Token& Advance();
  bool At(std::string_view key, size_t ahead = 0) const { return Peek(ahead).key == key; }
  bool AtAny(Keys keys, size_t ahead = 0) const;
  bool AtName(size_t ahead = 0) const;
  bool Accept(std::string_view key);
  bool AcceptAll(Keys sequence);
  void Expect(std::string_view key);
  [[noreturn]] void Expected(std::string_view what) const;
  [[noreturn]] static void Fail(ErrorCode code, Span span, std::string_view message);
  [[noreturn]] void Unsupported(std::string_view what) const;
  Span SpanFrom(size_t token) const {
    return {tokens_[token].span.begin, tokens_[at_ - 1].span.end};
  }
  std::string TextFrom(size_t token) const;
  Identifier Word(std::string_view what = "a name");
  // After a dot or AS, where a keyword is a name too.
  Identifier AnyWord();
  std::string String();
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
    Expect(")");
    return items;
  }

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
  MutableQuery Query();
  MutableQuery ParenthesizedQuery();
  MutableQuery SetOperations(bool intersections);
  MutableQuery QueryTerm();
  ast::Values Values();
  void Ordering(ast::Query* query);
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
  ast::Cte Cte();
  ast::Select Select();
  void GroupBy(syntax::Select* select);
  syntax::GroupingElement GroupingElement();

  // tables.cc
  ast::TableRefPtr JoinedTables();
  ast::TableRefPtr Table();
  void TableSuffixes(ast::TableRef* table);
  bool AtJoin() const;
  std::optional<ast::Join> Join();
  // These take a string for a name too.
  Identifier NameOrString(std::string_view what = "a name");
  std::optional<Identifier> AliasOrString();
  Name ColumnNames();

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
  ast::ChangeClause WhenClause();
  void MergeAction(ast::ChangeClause* clause);

  // table_definitions.cc
  void TableElements(ast::CreateTable* table);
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

  std::vector<Token> tokens_;
  // For each opening parenthesis, the token that closes it.
  std::vector<size_t> closers_;
  size_t at_ = 0;
  bool is_in_change_ = false;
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
