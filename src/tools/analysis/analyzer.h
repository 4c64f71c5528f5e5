// Binding a project's statements one after another, without running any. Every tool starts here.
#pragma once

#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <unordered_map>
#include <vector>

#include "binder/advice/name_index.h"
#include "sql/split.h"
#include "statements/bound_statement.h"
#include "tools/analysis/created_name.h"
#include "tools/analysis/view_cache.h"
#include "tools/source_file.h"

namespace bowstring {

struct ParsedStatement;

struct AnalyzedStatement {
  TextPtr text;
  // The last is kEnd.
  std::vector<Token> tokens;
  // After a syntax error, what the parser could recover, if anything. A model's query is inside a
  // CREATE here.
  std::optional<ast::Statement> syntax{};
  // Nothing if binding had to give up. For PREPARE, `prepared` is the statement inside.
  std::optional<BoundStatement> bound{};
  std::optional<BoundStatement> prepared{};
  // Its errors have their text and file.
  NameTrace trace{};
  // Null unless the analyzer indexes names.
  std::shared_ptr<NameIndex> index{};
  // For a CREATE VIEW that has succeeded.
  ViewStandInPtr view{};
  // What it was to create, if the columns or the body of that are not known.
  CreatedName unknown{};
  // See Options::binds_skipped_tables.
  bool is_skipped = false;
  // The tables that it or its fixes have looked for, as CachingResolver names them.
  std::vector<std::string> reads{};

  Span span() const { return {tokens.front().span.begin, tokens[tokens.size() - 2].span.end}; }
  // The query whose columns it returns, stores under a new name or writes to a file, or null.
  const Relation* result() const;
};

// For one thread at a time.
class Analyzer {
 public:
  struct Options {
    bool indexes_names = false;
    // Without this, errors have no fixes, and there are no warnings.
    bool tries_fixes = true;
    // Without this, a view's stand-in has no definition, and takes far less memory.
    bool keeps_view_plans = true;
    // CREATE TABLE IF NOT EXISTS of a table that exists is bound all the same, without any effect.
    // It will run wherever the table is missing.
    bool binds_skipped_tables = false;
    // Analyzers whose plans are compared must agree on now().
    int64_t statement_time = Environment::InZone("").context.statement_time;
  };

  // It leaves what the statements define in `clone`, which comes from Session::Clone.
  Analyzer(SessionPtr clone, const Options& options);

  const Session& session() const { return *session_; }

  // For the statements that follow. A parameter without a value is a stand-in.
  void set_parameters(std::map<std::string, Value> values) { parameters_ = std::move(values); }

  // Binds the statement, and has the effects that later ones can see. A failure, even a
  // cancellation, is among its errors. If the tokens are `parsed` already, it takes that syntax.
  AnalyzedStatement Analyze(const SourceFile& file, std::vector<Token> tokens,
                            ParsedStatement* parsed = nullptr);
  // The same for each statement of the file.
  void Analyze(const SourceFile& file, const std::function<void(AnalyzedStatement)>& visit);

  // The same without any effect. It fills in `cursor`, which may be null.
  AnalyzedStatement Try(const SourceFile& file, std::vector<Token> tokens,
                        CursorScope* cursor = nullptr);

  // Has the effects again that another analyzer found, where all that the statement reads is as it
  // was then. It needs only `bound`, `view` and `unknown`.
  Status Replay(const AnalyzedStatement& statement);

  // The columns that a query would see now.
  Result<Relation> Open(const Name& table);
  // Puts an empty table in the place of whatever has the name.
  Status Replace(const Qualifier& name, std::shared_ptr<arrow::Schema> schema,
                 std::shared_ptr<const TableRules> rules = nullptr);
  Status Remove(const Name& table);

 private:
  AnalyzedStatement Run(const SourceFile& file, std::vector<Token> tokens, bool has_effects,
                        CursorScope* cursor, ParsedStatement* given = nullptr);
  Status Bind(const ParsedStatement& parsed, AnalyzedStatement* statement, bool has_effects);
  void VerifyFixes(AnalyzedStatement* unbound);
  Status DryRun(const BoundStatement& statement);
  void DeclareUnknown(const CreatedName& created);
  void DeclareFolderOf(const Qualifier& table);
  void ForgetViewsAffectedBy(const BoundStatement& statement);

  SessionPtr session_;
  Options options_;
  std::map<std::string, Value> parameters_;
  ViewCache views_;
  // A fault in a view points into the text that defined it.
  std::unordered_map<TextPtr, std::string> paths_;
};

inline Name FullName(const Qualifier& table) {
  return ToName({table.catalog, table.schema, table.table});
}

// The table or view that the statement has created, altered or given a new name, if any.
std::optional<Qualifier> DefinedTable(const AnalyzedStatement& statement, const Catalog& catalog);

// The failure, if one of the errors says that the work was cancelled or ran out of time.
Status CheckNotInterrupted(const AnalyzedStatement& statement);

}  // namespace bowstring
