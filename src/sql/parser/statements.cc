// Statements other than queries.

#include "common/collections.h"
#include "common/strings.h"
#include "runtime/recursion.h"
#include "sql/parser/parser.h"

namespace bowstring::parser {

ast::Statement Parser::Statement() {
  StatementNode node = StatementBody();
  const size_t before = repairs();
  ExpectEnd();
  NoteDamage(0, is_in_change_ ? 0 : before);
  return {std::move(node), std::move(parameters_), SpanFrom(0)};
}

Parser::StatementNode Parser::StatementBody() {
  if (AtChange()) return Change();
  if (AtQuery() || AtAny({"(", "describe", "desc", "summarize", "pivot", "unpivot"}))
    return ast::QueryStatement{Query()};
  if (auto definition = DefinitionStatement()) return std::move(*definition);
  if (Accept("create")) return Create();
  if (Accept("alter")) return Alter();
  if (Accept("copy")) return Copy();
  if (Accept("drop")) return Drop();
  if (Accept("attach")) return Attach();
  if (Accept("detach")) return Detach();
  if (Accept("optimize")) return Upkeep(ast::Upkeep::Kind::kOptimize);
  if (Accept("vacuum")) return Upkeep(ast::Upkeep::Kind::kVacuum);
  if (Accept("set")) return Set();
  if (Accept("reset")) return Reset();
  if (At("pragma") && At("=", 2) && Accept("pragma")) return Set();
  if (Accept("show")) return Show();
  if (At("call") && At("(", 2) && Accept("call")) return ast::QueryStatement{SelectFrom(Table())};
  if (Accept("explain")) {
    using enum ast::Explain::Subject;
    if (Accept("analyze")) return ast::Explain{kRun, false, Query()};
    return ast::Explain{Accept("lineage") ? kLineage : kPlan, Accept("graphviz"), Query()};
  }
  if (AtAny({"begin", "start", "commit", "rollback", "abort", "savepoint"}))
    Unsupported("a transaction");
  if (AtAny({"grant", "revoke", "call", "use", "pragma", "comment", "analyze", "checkpoint"})) {
    Unsupported(AsciiUpper(Peek().key));
  }
  Expected("a statement");
}

Parser::StatementNode Parser::Create() {
  auto on_conflict =
      AcceptAll({"or", "replace"}) ? ast::OnConflict::kReplace : ast::OnConflict::kFail;
  if (AtAny({"temporary", "temp"}, 1)) Accept("local");
  const bool temporary = Accept("temporary") || Accept("temp");
  if (At("index") || (At("unique") && At("index", 1))) {
    throw Failure(
        Error(ErrorCode::kNotSupported, "CREATE INDEX is not supported")
            .At(Peek().span)
            .Hint("queries need no index; for a unique one, write ALTER TABLE ... ADD UNIQUE (...)")
            .ToStatus());
  }
  const bool recursive = At("view", 1) && Accept("recursive");
  const bool external = Accept("external");
  if (external && !At("table")) Expected("TABLE");
  if (!AtAny({"table", "view", "schema", "catalog", "database"})) {
    if (Peek().kind == Token::Kind::kWord) Unsupported("CREATE " + AsciiUpper(Peek().key));
    Expected("TABLE, VIEW, SCHEMA or CATALOG");
  }
  const std::string kind = Advance().key;
  if (on_conflict == ast::OnConflict::kFail && AcceptAll({"if", "not", "exists"}))
    on_conflict = ast::OnConflict::kIgnore;
  if (external) return CreateExternalTable(on_conflict);
  if (kind == "table") return CreateTable(on_conflict, temporary);
  if (kind == "schema")
    return ast::CreateSchema{DottedName(), on_conflict == ast::OnConflict::kIgnore};
  if (kind != "view") return ast::CreateCatalog{Word(), on_conflict == ast::OnConflict::kIgnore};
  ast::CreateView view{DottedName(), on_conflict, temporary};
  if (At("(")) view.column_aliases = NameList();
  Assume("as");
  view.query = Query();
  if (!recursive) return view;
  // The view is the recursive CTE of its name.
  const Identifier& name = view.name.back();
  const MutableQuery rows = SelectFrom(MakeTreeNode<ast::TableRef>(
      ast::TableRef{.node = ast::NamedTable{{name}}, .span = name.span}));
  rows->recursive = true;
  rows->ctes = {{name, view.column_aliases, view.query}};
  rows->span = std::exchange(view.query, rows)->span;
  return view;
}

ast::CreateTable Parser::CreateTable(ast::OnConflict on_conflict, bool temporary) {
  ast::CreateTable table{DottedName(), on_conflict, temporary};
  const bool has_columns = At("(") && !AtAny({",", ")"}, 2);
  if (has_columns) TableElements(&table);
  if (!has_columns && At("(")) table.column_aliases = NameList();
  if (AcceptAll({"partitioned", "by"}) || AcceptAll({"partition", "by"}))
    table.partition_columns = NameList();
  if (has_columns) return table;
  Assume("as");
  const size_t first = at_;
  table.query = Query();
  if (!AcceptAll({"with", "data"}) && AcceptAll({"with", "no", "data"})) {
    auto empty = MakeTreeNode<ast::Query>();
    empty->body = ast::NestedQuery{table.query};
    empty->limit = Make(first, syntax::Literal{Value::Int32(0)});
    empty->span = table.query->span;
    table.query = std::move(empty);
  }
  return table;
}

ast::Drop Parser::Drop() {
  ast::Drop drop;
  if (Accept("view"))
    drop.kind = ast::ObjectKind::kView;
  else if (Accept("schema"))
    drop.kind = ast::ObjectKind::kSchema;
  else if (Accept("catalog") || Accept("database"))
    drop.kind = ast::ObjectKind::kCatalog;
  else if (!Accept("table"))
    Expected("TABLE, VIEW, SCHEMA or CATALOG");
  drop.if_exists = AcceptAll({"if", "exists"});
  drop.names = CommaList([&] { return TargetName(); });
  drop.cascade = !Accept("restrict") && Accept("cascade");
  return drop;
}

// A session is all that there is, so both scopes mean the same.
void Parser::SettingScope() {
  if (AtAny({"session", "global"}) && AtName(1) && !At("to", 1)) Advance();
}

ast::Set Parser::Reset() {
  SettingScope();
  return {Word("a setting's name")};
}

ast::Set Parser::Set() {
  SettingScope();
  const bool zone = AcceptAll({"time", "zone"});
  ast::Set set{zone ? Identifier{"time_zone", SpanFrom(1)} : Word("a setting's name")};
  if (!zone && !Accept("to")) Expect("=");
  if (Accept("default")) return set;
  const size_t first = at_;
  set.value = Accept("-") ? "-" : "";
  *set.value += Advance().text;
  set.value_span = SpanFrom(first);
  return set;
}

Parser::StatementNode Parser::Show() {
  if (Accept("tables"))
    return ast::ShowTables{Accept("from") || Accept("in") ? DottedName() : Name()};
  if (Accept("all")) return ast::ShowSetting{};
  return ast::ShowSetting{Word("a setting's name")};
}

Parser::MutableQuery Parser::SelectFrom(ast::TableRefPtr table, const Name& columns) {
  ast::Select select;
  for (const Identifier& column : columns)
    select.clauses.items.push_back(syntax::Make(syntax::Column{{column}}, {}, column.span));
  if (columns.empty()) select.clauses.items = {syntax::Make(syntax::Star{}, {}, table->span)};
  select.clauses.item_spans = Map(select.clauses.items, [](auto& item) { return item->span; });
  select.from.push_back(std::move(table));
  auto query = MakeTreeNode<ast::Query>();
  query->body = std::move(select);
  return query;
}

}  // namespace bowstring::parser
