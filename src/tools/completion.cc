// Completing a word of SQL that does not parse yet. The tokens show where tables are named, and
// the planner says what columns each has.
#include "tools/completion.h"

#include <set>
#include <span>

#include "binder/binder.h"
#include "common/collections.h"
#include "common/strings.h"
#include "functions/registry.h"
#include "runtime/cancellation.h"
#include "sql/parse.h"
#include "statements/bound_statement.h"
#include "tools/analysis/analyzer.h"

namespace bowstring {
namespace {

using Kind = Token::Kind;
using Names = std::vector<std::string>;

constexpr auto kKeywords = std::to_array<std::string_view>({
    "all",       "analyze", "and",    "anti",      "as",       "asc",      "between",   "by",
    "case",      "cast",    "copy",   "create",    "cross",    "cube",     "desc",      "describe",
    "distinct",  "drop",    "else",   "end",       "except",   "exists",   "explain",   "external",
    "false",     "filter",  "from",   "full",      "graphviz", "group",    "having",    "ilike",
    "in",        "inner",   "insert", "intersect", "interval", "into",     "is",        "join",
    "lateral",   "left",    "like",   "limit",     "lineage",  "location", "natural",   "not",
    "null",      "offset",  "on",     "or",        "order",    "over",     "partition", "qualify",
    "recursive", "replace", "right",  "rollup",    "select",   "semi",     "set",       "show",
    "table",     "tables",  "then",   "to",        "true",     "union",    "using",     "values",
    "view",      "when",    "where",  "window",    "with",
});

// Offered only as a statement's first word.
constexpr auto kStatementKeywords = std::to_array<std::string_view>({
    "alter",
    "deallocate",
    "delete",
    "execute",
    "merge",
    "pivot",
    "prepare",
    "reset",
    "summarize",
    "truncate",
    "unpivot",
    "update",
});

// Offered among the functions, which they would otherwise hide, as "matched" would `max`.
constexpr auto kRareKeywords = std::to_array<std::string_view>({
    "add",        "array",      "asof",    "check",     "collate",  "column",  "columns",
    "conflict",   "constraint", "default", "delete",    "enum",     "exclude", "generated",
    "glob",       "key",        "lambda",  "macro",     "matched",  "nothing", "pivot",
    "positional", "primary",    "rename",  "returning", "sample",   "similar", "tablesample",
    "type",       "unique",     "unpivot", "update",    "variable",
});

bool IsName(const Token& token) {
  return token.kind == Kind::kQuotedName ||
         (token.kind == Kind::kWord && !IsReservedWord(token.key));
}

bool IsAnyOf(const Token& token, std::initializer_list<std::string_view> keys) {
  return std::ranges::find(keys, token.key) != keys.end();
}

Names BuiltInFunctionNames() {
  Names names;
  const auto add = [&](const FunctionDoc& doc) {
    for (const std::string_view name : doc.AllNames()) names.emplace_back(name);
  };
  for (const FunctionEntry& entry : FunctionRegistry::BuiltIn().entries()) add(entry.doc);
  for (const FunctionDoc& doc : Binder::SpecialFormDocs()) add(doc);
  return names;
}

Result<BoundStatement> BindText(const Session& session, const std::string& sql) {
  size_t position = 0;
  ASSIGN_OR_RETURN(const ast::Statement statement, ParseStatement(LexStatement(sql, &position)));
  Environment environment = session.MakeEnvironment();
  environment.source = std::make_shared<const std::string>(sql);
  const auto task = session.StartTask();
  const CurrentQuery current(task.get());
  CatalogResolver resolver = session.MakeResolver(environment.context, *task);
  resolver.SkipQueries();
  return BindStatement(statement, {session, environment, &resolver});
}

class Completer {
 public:
  // `sql` lacks the word, which was at byte `place`.
  Completer(const Session& session, std::string sql, size_t place)
      : session_(session), sql_(std::move(sql)) {
    size_t position = 0;
    do tokens_ = LexStatement(sql_, &position);
    while (position < sql_.size() && position <= place);
    while (at_ + 1 < tokens_.size() && tokens_[at_].span.begin < place) ++at_;
  }

  bool follows_dot() const { return at_ >= 2 && tokens_[at_ - 1].key == "."; }
  bool is_first_word() const { return at_ == 0; }
  bool expects_table() const {
    return at_ >= 1 && (IsAnyOf(tokens_[at_ - 1],
                                {"from", "join", "into", "table", "view", "describe", "copy"}) ||
                        PrecedesTable(at_ - 1));
  }

  Names Tables() const {
    Names names;
    for (const TableEntry& entry : session_.catalog().Tables()) names.push_back(entry.name.table);
    for (const Qualifier& name : session_.catalog().StoredTables(kDefaultCatalog).ValueOr({}))
      names.push_back(name.table);
    for (size_t i = 0; i + 2 < tokens_.size(); ++i) {
      if (IsName(tokens_[i]) && tokens_[i + 1].key == "as" && tokens_[i + 2].key == "(")
        names.push_back(tokens_[i].text);
    }
    return names;
  }

  Names Macros(ast::DefinitionKind kind) const {
    Names names;
    const auto definitions = session_.catalog().definitions();
    for (const auto& [key, definition] : definitions->all()) {
      if (definition->kind == kind) names.push_back(definition->name.table);
    }
    return names;
  }

  // The columns of the nearest relation of that name, or the tables of such a schema.
  Names AfterDot() const {
    const std::string& qualifier = tokens_[at_ - 2].text;
    for (const Item& item : Items()) {
      const std::vector<SQLField> columns = ColumnsOf(item);
      for (const SQLField& field : columns) {
        if (field.qualifier() && EqualsIgnoreCase(field.qualifier()->table, qualifier))
          return Map(columns, [](const SQLField& own) { return own.name(); });
      }
    }
    Names names;
    for (const TableEntry& entry : session_.catalog().Tables()) {
      if (EqualsIgnoreCase(entry.name.schema, qualifier)) names.push_back(entry.name.table);
    }
    for (const Qualifier& name : session_.catalog().StoredTables(qualifier).ValueOr({}))
      names.push_back(name.table);
    if (!names.empty()) return names;
    // The FROM may not be written yet.
    return Map(ColumnsOf({at_ - 2, at_ - 1}), [](const SQLField& own) { return own.name(); });
  }

  Names InScope() const {
    Names names;
    for (const Item& item : Items()) {
      for (const SQLField& field : ColumnsOf(item)) {
        names.push_back(field.name());
        if (field.qualifier()) names.push_back(field.qualifier()->table);
      }
    }
    return names;
  }

 private:
  // The tokens [first, end) of something in a FROM, with its alias.
  struct Item {
    size_t first;
    size_t end;
  };

  size_t AfterBrackets(size_t at) const {
    if (tokens_[at].key != "(") return at;
    int depth = 0;
    do depth += (tokens_[at].key == "(" ? 1 : 0) - (tokens_[at].key == ")" ? 1 : 0);
    while (++at + 1 < tokens_.size() && depth > 0);
    return at;
  }

  size_t EndOfItem(size_t at) const {
    if (IsName(tokens_[at]) || tokens_[at].kind == Kind::kString) ++at;
    while (tokens_[at].key == "." && IsName(tokens_[at + 1])) at += 2;
    at = AfterBrackets(at);
    if (tokens_[at].key == "as") ++at;
    const bool has_alias = IsName(tokens_[at]) && !IsAnyOf(tokens_[at], {"semi", "anti"});
    return has_alias ? AfterBrackets(at + 1) : at;
  }

  // For the words that do so only in some statements.
  bool PrecedesTable(size_t at) const {
    const Token& token = tokens_[at];
    if (at == 0) return IsAnyOf(token, {"update", "truncate", "pivot", "unpivot", "summarize"});
    if (at == 1) return IsAnyOf(tokens_[0], {"merge", "alter"});
    return token.key == "using" && IsAnyOf(tokens_[0], {"merge", "delete"});
  }

  // Of the table after such a word, where the statement's next word is no alias.
  size_t EndOfTarget(size_t first) const {
    size_t end = first;
    while (end < EndOfItem(first) &&
           (end == first || !IsAnyOf(tokens_[end], {"set", "add", "alter", "drop", "rename"})))
      end = std::max(AfterBrackets(end), end + 1);
    return end;
  }

  // Those of the query that has the word, and then of the queries round it.
  std::vector<Item> Items(size_t first = 0, size_t end = SIZE_MAX, size_t depth = 0) const {
    constexpr size_t kDeepest = 64;
    if (depth > kDeepest) return {};
    std::vector<Item> inner, own;
    bool in_from = false;
    for (size_t i = first; i < std::min(end, tokens_.size() - 1);) {
      const Token& token = tokens_[i];
      if (IsAnyOf(token, {"union", "intersect", "except"})) {
        if (i >= at_) break;
        own.clear();
      }
      if (IsAnyOf(token, {"select", "where", "group", "order", "having", "window"}))
        in_from = false;
      in_from |= token.key == "from";
      if (in_from && IsAnyOf(token, {"from", "join", ","}))
        own.push_back({i + 1, EndOfItem(i + 1)});
      if (depth == 0 && PrecedesTable(i)) own.push_back({i + 1, EndOfTarget(i + 1)});
      const size_t next = std::max(AfterBrackets(i), i + 1);
      const bool is_open = token.key == "(" && tokens_[next - 1].key != ")";
      if (i < at_ && (at_ < next || is_open)) inner = Items(i + 1, next, depth + 1);
      i = next;
    }
    Extend(&inner, own);
    return inner;
  }

  std::string_view TextOf(size_t first, size_t end) const {
    if (first >= end) return {};
    const size_t begin = tokens_[first].span.begin;
    return std::string_view(sql_).substr(begin, tokens_[end - 1].span.end - begin);
  }

  // With the statement's CTEs that are complete before the word.
  std::vector<SQLField> ColumnsOf(Item item) const {
    size_t with_end = 0;
    for (size_t i = 0; tokens_[0].key == "with" && i < at_ && tokens_[i].key != "select";) {
      const size_t next = std::max(AfterBrackets(i), i + 1);
      if (i > 0 && tokens_[i - 1].key == "as" && next <= at_) with_end = next;
      i = next;
    }
    const std::string sql =
        Concat(TextOf(0, with_end), " SELECT * FROM ", TextOf(item.first, item.end));
    const Result<BoundStatement> bound = Guarded([&] { return BindText(session_, sql); });
    const auto* select = bound.ok() ? std::get_if<BoundSelect>(&*bound) : nullptr;
    return select != nullptr ? select->query.relation.Visible() : std::vector<SQLField>();
  }

  const Session& session_;
  std::string sql_;
  std::vector<Token> tokens_;
  // The token that follows the word.
  size_t at_ = 0;
};

// Nothing if the cursor is in a string.
std::optional<size_t> StartOfWord(std::string_view before) {
  char quote = '\0';
  size_t start = 0;
  for (size_t i = 0; i < before.size(); ++i) {
    const char c = before[i];
    if (quote == '\0' && (c == '"' || c == '\'')) {
      quote = c;
      start = i;
    } else if (c == quote) {
      quote = '\0';
    } else if (quote == '\0' && std::isalnum(static_cast<unsigned char>(c)) == 0 && c != '_' &&
               (c & 0x80) == 0) {
      start = i + 1;
    }
  }
  return quote == '\'' ? std::nullopt : std::optional(start);
}

}  // namespace

Completion CompleteSql(const Session& session, std::string_view sql, size_t cursor) {
  cursor = std::min(cursor, sql.size());
  const std::optional<size_t> begin = StartOfWord(sql.substr(0, cursor));
  if (!begin) return {cursor};
  std::string_view word = sql.substr(*begin, cursor - *begin);
  if (word.starts_with('"')) word.remove_prefix(1);
  const Completer completer(session, Concat(sql.substr(0, *begin), " ", sql.substr(cursor)),
                            *begin);
  std::set<std::string> choices;
  const auto fits = [prefix = FoldCase(word)](std::string_view name) {
    return !name.empty() && name != kUnknownColumns && FoldCase(name).starts_with(prefix);
  };
  const auto offer = [&](const Names& names) {
    for (const std::string& name : names) {
      if (fits(name)) choices.insert(QuoteIfNeeded(name));
    }
  };
  if (completer.follows_dot()) {
    offer(completer.AfterDot());
  } else if (completer.expects_table()) {
    offer(completer.Tables());
    offer(completer.Macros(ast::DefinitionKind::kTableMacro));
    if (!word.empty())
      offer({"read_csv", "read_json", "read_parquet", "read_arrow", "read_xlsx", "json_each",
             "json_tree", "query_table"});
  } else {
    offer(completer.InScope());
    const bool is_upper = !word.empty() && word[0] >= 'A' && word[0] <= 'Z';
    const auto offer_keywords = [&](std::span<const std::string_view> keywords) {
      for (const std::string_view keyword : keywords) {
        if (!word.empty() && fits(keyword))
          choices.insert(is_upper ? AsciiUpper(keyword) : std::string(keyword));
      }
    };
    offer_keywords(kKeywords);
    if (completer.is_first_word()) offer_keywords(kStatementKeywords);
    if (choices.empty() && !word.empty()) {
      offer_keywords(kRareKeywords);
      offer(completer.Tables());
      offer(completer.Macros(ast::DefinitionKind::kMacro));
      // Without quotes, in which current_date would be a column.
      for (const std::string& name : BuiltInFunctionNames()) {
        if (fits(name)) choices.insert(name);
      }
    }
  }
  return {*begin, {choices.begin(), choices.end()}};
}

CompletionList CompleteAt(Analyzer* analyzer, const SourceFile& file, size_t cursor) {
  const Completion completion = CompleteSql(analyzer->session(), *file.text, cursor);
  CompletionList list{completion.begin};
  for (const std::string& choice : completion.choices)
    list.items.push_back({.text = choice, .name = choice});
  return list;
}

}  // namespace bowstring
