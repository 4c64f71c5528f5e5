// Completing a word of SQL that may not parse yet. The recovering parser says what the word's place
// is for, and the binder says what is in scope there.
#include "tools/completion.h"

#include <set>
#include <span>

#include <arrow/type.h>

#include "common/collections.h"
#include "common/strings.h"
#include "sql/recovery.h"
#include "statements/statements.h"
#include "tools/analysis/analyzer.h"
#include "tools/completion_items.h"

namespace bowstring {
namespace {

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

constexpr auto kTypeWords = std::to_array<std::string_view>({
    "bigint",  "blob",      "boolean",     "date",    "decimal", "double",   "hugeint",
    "integer", "interval",  "json",        "map",     "real",    "smallint", "struct",
    "time",    "timestamp", "timestamptz", "tinyint", "uuid",    "varchar",
});

struct Word {
  size_t begin;
  size_t end;
  // Up to the cursor, without quotes.
  std::string_view typed{};
};

// The name that has the cursor, or else an empty one. Nothing within a literal.
std::optional<Word> WordAt(const std::string& text, size_t cursor) {
  for (const std::vector<Token>& tokens : SplitStatements(text)) {
    const auto token = std::ranges::find_if(tokens, [&](const Token& own) {
      return own.span.begin < cursor && cursor <= own.span.end;
    });
    if (token == tokens.end()) continue;
    const size_t begin = token->span.begin;
    Word word{begin, token->span.end, std::string_view(text).substr(begin, cursor - begin)};
    if (token->kind == Token::Kind::kWord) return word;
    if (token->kind == Token::Kind::kSymbol || token->kind == Token::Kind::kEnd) break;
    if (text[begin] != '"' && text[begin] != '`') return std::nullopt;
    word.typed.remove_prefix(1);
    if (word.typed.ends_with(text[begin])) word.typed.remove_suffix(1);
    // Then its closing quote is missing, or is another name's.
    if (std::ranges::any_of(tokens, IsUnclosed)) word.end = cursor;
    return word;
  }
  return Word{cursor, cursor};
}

class Completer {
 public:
  Completer(Analyzer* analyzer, SourceFile file, size_t cursor)
      : analyzer_(analyzer),
        word_(WordAt(*file.text, cursor)),
        begin_(word_ ? word_->begin : cursor),
        items_(analyzer->session(), word_ ? word_->typed : ""),
        written_(file.text),
        file_(std::move(file)) {
    if (!word_ || !FindStatement()) return;
    const WordRole role = RoleOfWord(tokens_, at_);
    if (role.kind != WordRole::Kind::kOther) statement_ = analyzer_->Try(file_, tokens_, &scope_);
    if (follows_dot_) {
      AddAfterDot(role);
    } else {
      AddNames(role);
    }
  }

  CompletionList All() { return {begin_, std::move(items_.all())}; }

  // Those that the place suggests. If there are none, then the others that start with a letter.
  Completion Likely() {
    const std::span all(items_.all());
    const bool wants_all = likely_ == 0 && word_ && !word_->typed.empty();
    std::set<std::string> texts;
    for (const CompletionItem& item : wants_all ? all : all.first(likely_)) texts.insert(item.text);
    return {begin_, {texts.begin(), texts.end()}};
  }

 private:
  // Puts a name in the word's place, as that may be empty or look like a keyword. False if the name
  // is no token, as in a comment.
  bool FindStatement() {
    const std::string_view text = *written_;
    file_.text = std::make_shared<const std::string>(
        Concat(text.substr(0, begin_), " word_at_cursor ", text.substr(word_->end)));
    for (std::vector<Token>& tokens : SplitStatements(*file_.text)) {
      const auto word =
          std::ranges::find(tokens, begin_ + 1, [](const Token& own) { return own.span.begin; });
      if (word == tokens.end()) continue;
      at_ = word - tokens.begin();
      scope_.span = word->span;
      tokens_ = std::move(tokens);
      ReadQualifier();
      return true;
    }
    return false;
  }

  void ReadQualifier() {
    follows_dot_ = at_ > 0 && tokens_[at_ - 1].key == ".";
    for (size_t i = at_; i >= 2 && tokens_[i - 1].key == "."; i -= 2) {
      const Token& part = tokens_[i - 2];
      // As in f(x).a.b, where the binder gives the type.
      if (part.kind != Token::Kind::kWord && part.kind != Token::Kind::kQuotedName) {
        scope_.qualifier.clear();
        return;
      }
      scope_.qualifier.push_back({part.text});
    }
    std::ranges::reverse(scope_.qualifier);
  }

  void AddColumnsOf(const Name& table) {
    if (table.empty()) return;
    if (const Result<Relation> rows = analyzer_->Open(table); rows.ok())
      items_.AddColumns(rows->Visible());
  }

  // For where the binder has no trace, as in a CHECK, or has given up.
  void AddOwnColumns(const WordRole& role) {
    AddColumnsOf(role.target);
    const auto* create =
        statement_.syntax ? std::get_if<ast::CreateTable>(&statement_.syntax->node) : nullptr;
    if (create == nullptr) return;
    items_.AddColumns(Map(create->columns, [](const ast::ColumnDefinition& column) {
      return SQLField(arrow::field(column.name.text, column.type ? column.type : arrow::null()));
    }));
  }

  void AddAfterDot(const WordRole& role) {
    using enum ast::DefinitionKind;
    const Name& qualifier = scope_.qualifier;
    if (role.kind == WordRole::Kind::kTargetColumn) {
      AddColumnsOf(role.target);
    } else if (role.kind == WordRole::Kind::kTable && !qualifier.empty()) {
      items_.AddTables(qualifier);
      items_.AddDefinitions(kTableMacro, qualifier);
      items_.AddSchemas(qualifier);
    } else if (role.kind == WordRole::Kind::kValue && !items_.AddMembers(scope_) &&
               !qualifier.empty()) {
      // The FROM may not be written yet.
      if (statement_.trace.has_unknown_table || !HasColumnsInScope()) AddColumnsOf(qualifier);
      items_.AddDefinitions(kMacro, qualifier);
    }
    likely_ = items_.all().size();
  }

  bool HasColumnsInScope() const {
    return std::ranges::any_of(scope_.here.scopes,
                               [](const auto& own) { return own.columns.num_fields() > 0; });
  }

  void AddNames(const WordRole& role) {
    using enum WordRole::Kind;
    const bool has_letters = !word_->typed.empty();
    if (role.kind == kValue) items_.AddScope(scope_);
    if (role.kind == kTargetColumn || (role.kind == kValue && !scope_.is_found))
      AddOwnColumns(role);
    if (role.kind == kJoinKey) items_.AddColumns(scope_.join_keys);
    if (role.kind == kTable) {
      items_.AddCtes(scope_.ctes);
      items_.AddTables({});
      items_.AddDefinitions(ast::DefinitionKind::kTableMacro, {});
    }
    if (role.kind == kType) {
      items_.AddKeywords(kTypeWords);
      items_.AddDefinitions(ast::DefinitionKind::kType, {});
    }
    likely_ = items_.all().size();

    // A name of one of the other roles could still be a keyword, as in ALTER TABLE t DROP COLUMN.
    const bool takes_keyword = role.kind == kValue || role.kind == kOther;
    if (role.kind == kTable) items_.AddFunctions(true);
    if (takes_keyword) items_.AddKeywords(kKeywords);
    if (at_ == 0) items_.AddKeywords(kStatementKeywords);
    if (has_letters) likely_ = items_.all().size();

    if (role.kind == kTable) items_.AddSchemas({});
    if (role.kind == kValue) {
      items_.AddDefinitions(ast::DefinitionKind::kMacro, {});
      items_.AddFunctions(false);
      if (!HasColumnsInScope()) items_.AddTables({});
    }
    if (!takes_keyword && !has_letters) return;
    items_.AddKeywords(kKeywords);
    items_.AddKeywords(kRareKeywords);
  }

  Analyzer* analyzer_;
  std::optional<Word> word_;
  size_t begin_;
  CompletionItems items_;
  // How many of the first items the place itself suggests.
  size_t likely_ = 0;
  TextPtr written_;
  // These have the name in the word's place, as the token `at_`.
  SourceFile file_;
  std::vector<Token> tokens_;
  size_t at_ = 0;
  bool follows_dot_ = false;
  CursorScope scope_{};
  AnalyzedStatement statement_{};
};

}  // namespace

CompletionList CompleteAt(Analyzer* analyzer, const SourceFile& file, size_t cursor) {
  cursor = std::min(cursor, file.text->size());
  return Guarded([&]() -> Result<CompletionList> {
           RETURN_IF_ERROR(CheckTextSize(*file.text));
           return Completer(analyzer, file, cursor).All();
         })
      .ValueOr({cursor});
}

Completion CompleteSql(const Session& session, std::string_view sql, size_t cursor) {
  cursor = std::min(cursor, sql.size());
  return Guarded([&]() -> Result<Completion> {
           RETURN_IF_ERROR(CheckTextSize(sql));
           const SourceFile file{.text = std::make_shared<const std::string>(sql)};
           Analyzer analyzer(session.Clone(), {.tries_fixes = false});
           for (std::vector<Token>& tokens : SplitStatements(*file.text)) {
             if (tokens.back().span.begin >= cursor) break;
             const std::string& verb = tokens[0].key;
             const bool defines = verb == "create" || verb == "alter" || verb == "drop";
             if (defines) analyzer.Analyze(file, std::move(tokens));
           }
           return Completer(&analyzer, file, cursor).Likely();
         })
      .ValueOr({cursor});
}

}  // namespace bowstring
