// Checking a project again after an edit. Each pass starts from the bare session and goes through
// all statements. It binds those that are new or whose names have changed, and only replays the
// effects of the others. The findings are those of a check from scratch.
#pragma once

#include <functional>
#include <span>
#include <vector>

#include "tools/lsp/checked_statement.h"
#include "tools/project/footprint.h"

namespace bowstring::lsp {

struct CheckedFile {
  SourceFile source;
  // Names that an unrelated script has created too. They are dropped before this file starts.
  std::vector<Mention> shadows{};

  // The rest is the check's own. A revision is 0 until the first one, and no two are the same.
  Version text_revision = 0;
  Version findings_revision = 0;
  std::vector<CheckedStatement> statements{};
};

// The statement may be the one past its file's last.
struct StatementPlace {
  size_t file = 0;
  size_t statement = 0;

  auto operator<=>(const StatementPlace&) const = default;
};

class IncrementalCheck {
 public:
  explicit IncrementalCheck(SessionPtr session) : session_(std::move(session)) {}

  // The files are in the order in which they run, and must last until the next call.
  void Run(std::vector<CheckedFile*> files);
  // The next pass looks at data files and stored tables again.
  void ForgetData() { data_revision_ = ++revisions_; }

  const Session& session() const { return *session_; }
  std::span<CheckedFile* const> files() const { return files_; }
  const CheckedStatement& at(StatementPlace place) const {
    return files_[place.file]->statements[place.statement];
  }
  NameId IdOf(std::string_view name) { return versions_.IdOf(name); }

  using Filter = std::function<bool(StatementPlace)>;
  using Visitor = std::function<void(StatementPlace, const AnalyzedStatement&, const Analyzer&)>;
  // An analyzer that indexes names, and has seen the statements before `end`. On the way, it binds
  // those that are `wanted`, and shows them to `visit`.
  Analyzer Walk(StatementPlace end, const Filter& wanted = {}, const Visitor& visit = {}) const;

 private:
  void Check(CheckedFile* file, Analyzer* analyzer);

  SessionPtr session_;
  NameVersions versions_;
  std::vector<CheckedFile*> files_;
  Version revisions_ = 0;
  Version data_revision_ = 0;
};

}  // namespace bowstring::lsp
