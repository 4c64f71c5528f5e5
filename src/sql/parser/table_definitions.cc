// The columns and constraints of CREATE TABLE, and ALTER TABLE.
#include <utility>

#include "common/strings.h"
#include "sql/parser/parser.h"

namespace bowstring::parser {

ast::StoredExpression Parser::StoredExpression(bool ends_column) {
  const size_t first = at_;
  const size_t parameters = parameters_.size();
  // NOT NULL after a default belongs to the column, and so would COLLATE.
  NodePtr written = Expression(ends_column ? kCompare : kNone);
  if (const auto* cast = written->As<syntax::Cast>(); ends_column && cast && cast->is_collate)
    Fail(ErrorCode::kSyntaxError, written->span, "a column's COLLATE comes before its DEFAULT");
  if (parameters_.size() > parameters) {
    Fail(ErrorCode::kInvalidQuery, parameters_.back().span,
         "a table's definition cannot have a parameter");
  }
  if (recovery_ != nullptr) return {written, written, TextFrom(first)};
  std::vector<Token> tokens(tokens_.begin() + first, tokens_.begin() + at_);
  for (Token& token : tokens) token.span = {};
  tokens.emplace_back();
  return {std::move(written), Parser(std::move(tokens)).Expression(), TextFrom(first)};
}

void Parser::TableElements(ast::CreateTable* table) {
  Expect("(");
  const size_t first = at_;
  const size_t before = repairs();
  do TableElement(table);
  while (Accept(",") && !At(")"));
  if (table->columns.empty()) Try([&] { Expected("a column name"); });
  Expect(")");
  NoteDamage(first, before);
}

// Of one that is broken, recovery keeps only a column's name.
void Parser::TableElement(ast::CreateTable* table) {
  const size_t first = at_;
  const size_t before = failures();
  const size_t columns = table->columns.size();
  const size_t constraints = table->constraints.size();
  const bool is_column = AtName() && !AtTableConstraint();
  Try([&] {
    if (AtTableConstraint())
      table->constraints.push_back(TableConstraint());
    else
      table->columns.push_back(ColumnDefinition());
  });
  if (recovery_ != nullptr && !At(",") && !AtClose(0)) {
    ReportMisplaced("\")\"");
    SkipInBrackets(",");
  }
  if (failures() == before) return;
  Doubt(first);
  table->columns.resize(columns);
  table->constraints.resize(constraints);
  if (is_column) table->columns.push_back({{tokens_[first].text, tokens_[first].span}});
}

bool Parser::AtTableConstraint() const {
  return At("constraint") || (AtAny({"primary", "foreign"}) && At("key", 1)) ||
         (AtAny({"unique", "check"}) && At("(", 1));
}

ast::Constraint Parser::TableConstraint() {
  const size_t first = at_;
  const auto name = Accept("constraint") ? std::optional(Word()) : std::nullopt;
  ast::Constraint constraint = Constraint();
  constraint.name = name;
  if (constraint.kind != ast::Constraint::Kind::kCheck) constraint.columns = NameList();
  constraint.span = SpanFrom(first);
  return constraint;
}

// Without its name, and without a key's columns.
ast::Constraint Parser::Constraint() {
  using enum ast::Constraint::Kind;
  if (AtAny({"foreign", "references"})) Unsupported("FOREIGN KEY");
  if (Accept("unique")) return {kUnique};
  if (AcceptAll({"primary", "key"})) return {kPrimaryKey};
  if (!Accept("check")) Expected("CHECK, UNIQUE or PRIMARY KEY");
  Expect("(");
  ast::Constraint check{.check = StoredExpression()};
  Expect(")");
  return check;
}

ast::ColumnDefinition Parser::ColumnDefinition() {
  if (AtTableConstraint()) Unsupported("a constraint of an external table");
  ast::ColumnDefinition column{Word("a column name")};
  const auto at_generated = [&] { return At("as") || (At("generated") && At("always", 1)); };
  if (!at_generated()) column.type = Type().ToArrow();
  for (;;) {
    const size_t first = at_;
    const auto name = Accept("constraint") ? std::optional(Word()) : std::nullopt;
    if (At("collate")) {
      if (column.type == nullptr || !IsText(LogicalType::Of(column.type)))
        Fail(ErrorCode::kTypeMismatch, Peek().span, "only a VARCHAR column takes COLLATE");
      column.type = Collation().ToArrow();
      continue;
    }
    if (At("generated") && (At("by", 1) || At("identity", 3))) Unsupported("an identity column");
    if ((At("default") || at_generated()) && (column.default_value || column.generated))
      Fail(ErrorCode::kInvalidQuery, Peek().span, "the column has a default or a value already");
    if (AcceptAll({"not", "null"})) {
      column.not_null = true;
    } else if (Accept("default")) {
      column.default_value = StoredExpression(true);
    } else if (at_generated()) {
      AcceptAll({"generated", "always"});
      Expect("as");
      Expect("(");
      column.generated = StoredExpression();
      Expect(")");
      if (!Accept("virtual")) Accept("stored");
    } else if (!Accept("null")) {
      if (!name && !AtAny({"primary", "unique", "check", "references"})) return column;
      ast::Constraint& constraint = column.constraints.emplace_back(Constraint());
      constraint.name = name;
      constraint.columns = {column.name};
      constraint.span = SpanFrom(first);
    }
  }
}

ast::Alter Parser::Alter() {
  using enum ast::Alter::Action;
  ast::Alter alter;
  alter.is_view = Accept("view");
  if (!alter.is_view && !Accept("table")) {
    if (Peek().kind == Token::Kind::kWord) Unsupported("ALTER " + AsciiUpper(Peek().key));
    Expected("TABLE or VIEW");
  }
  alter.if_table_exists = AcceptAll({"if", "exists"});
  alter.table = ChangedTable();
  const auto column_name = [&] {
    if (alter.action != kAddColumn) Expects(WordRole::Kind::kTargetColumn);
    if (At(".", 1)) Unsupported("altering a field of a struct, other than by ALTER COLUMN TYPE,");
    return Word("a column name");
  };
  if (AcceptAll({"rename", "to"})) {
    alter.new_name = Word();
  } else if (alter.is_view) {
    Expected("RENAME TO");
  } else if (Accept("rename")) {
    Accept("column");
    alter.action = kRenameColumn;
    alter.column.name = column_name();
    Expect("to");
    alter.new_name = Word("a column name");
  } else if (Accept("add")) {
    alter.action = AtTableConstraint() ? kAddConstraint : kAddColumn;
    if (alter.action == kAddConstraint) {
      alter.constraint = TableConstraint();
      return alter;
    }
    Accept("column");
    alter.is_conditional = AcceptAll({"if", "not", "exists"});
    if (At(".", 1)) column_name();
    alter.column = ColumnDefinition();
  } else if (Accept("drop")) {
    alter.action = Accept("constraint") ? kDropConstraint : kDropColumn;
    if (alter.action == kDropColumn) Accept("column");
    alter.is_conditional = AcceptAll({"if", "exists"});
    if (alter.action == kDropColumn)
      alter.column.name = column_name();
    else
      alter.constraint.name = Word();
    alter.cascade = !Accept("restrict") && Accept("cascade");
  } else {
    if (!Accept("alter")) Expected("ADD, DROP, ALTER or RENAME");
    Accept("column");
    alter.column.name = column_name();
    AlterColumn(&alter);
  }
  return alter;
}

void Parser::AlterColumn(ast::Alter* alter) {
  using enum ast::Alter::Action;
  if (Accept("type") || AcceptAll({"set", "data", "type"}) || AcceptAll({"set", "type"})) {
    alter->action = kSetType;
    if (!At("using")) alter->column.type = Type().ToArrow();
    if (Accept("using")) alter->using_value = Expression();
    return;
  }
  const bool sets = Accept("set");
  if (!sets && !Accept("drop")) Expected("TYPE, SET or DROP");
  if (AcceptAll({"not", "null"})) {
    alter->action = kSetNotNull;
    alter->column.not_null = sets;
    return;
  }
  if (!Accept("default")) Expected("DEFAULT or NOT NULL");
  alter->action = kSetDefault;
  if (sets) alter->column.default_value = StoredExpression();
}

}  // namespace bowstring::parser
