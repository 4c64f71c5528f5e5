#include "tools/lsp/incremental_check.h"

namespace bowstring::lsp {
namespace {

void DropShadowed(const Mention& name, Analyzer* analyzer) {
  using enum ast::DefinitionKind;
  if (name.kind == Mention::Kind::kTable) std::ignore = analyzer->Remove(name.name);
  if (name.kind != Mention::Kind::kMacro && name.kind != Mention::Kind::kType) return;
  const auto kind = name.kind == Mention::Kind::kType ? kType : kMacro;
  std::ignore = analyzer->Replay({.bound = ast::DropDefinition{kind, true, {name.name}}});
}

}  // namespace

void IncrementalCheck::Run(std::vector<CheckedFile*> files) {
  files_ = std::move(files);
  versions_.StartPass(data_revision_);
  Analyzer analyzer(session_->Clone(), {.keeps_view_plans = false});
  for (CheckedFile* file : files_) Check(file, &analyzer);
}

void IncrementalCheck::Check(CheckedFile* file, Analyzer* analyzer) {
  for (const Mention& name : file->shadows) {
    DropShadowed(name, analyzer);
    versions_.Change(versions_.IdOf(name.name.back().text), HashOfText(name.key));
  }
  std::vector<std::vector<Token>> tokens;
  const bool is_new = file->text_revision == 0;
  if (is_new) {
    tokens = SplitStatements(*file->source.text);
    file->statements.resize(tokens.size());
    file->text_revision = file->findings_revision = ++revisions_;
  }
  for (size_t i = 0; i < file->statements.size(); ++i) {
    CheckedStatement& statement = file->statements[i];
    if (!statement.mentions.empty() && versions_.Observe(statement.mentions) == statement.inputs) {
      statement.Replay(analyzer);
    } else {
      if (tokens.empty()) tokens = SplitStatements(*file->source.text);
      statement =
          CheckedStatement::Of(file->source, file->text_revision,
                               analyzer->Analyze(file->source, std::move(tokens[i])), &versions_);
      file->findings_revision = ++revisions_;
    }
    statement.Replay(&versions_);
  }
}

Analyzer IncrementalCheck::Walk(StatementPlace end, const Filter& wanted,
                                const Visitor& visit) const {
  Analyzer analyzer(session_->Clone(), {.indexes_names = true, .tries_fixes = false});
  for (StatementPlace at; at <= end && at.file < files_.size(); at = {at.file + 1, 0}) {
    const CheckedFile& file = *files_[at.file];
    for (const Mention& name : file.shadows) DropShadowed(name, &analyzer);
    std::vector<std::vector<Token>> tokens;
    for (; at < end && at.statement < file.statements.size(); ++at.statement) {
      if (!wanted || !wanted(at)) {
        file.statements[at.statement].Replay(&analyzer);
        continue;
      }
      if (tokens.empty()) tokens = SplitStatements(*file.source.text);
      visit(at, analyzer.Analyze(file.source, std::move(tokens[at.statement])), analyzer);
    }
  }
  return analyzer;
}

}  // namespace bowstring::lsp
