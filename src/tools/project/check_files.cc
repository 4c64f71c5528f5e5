#include "tools/project/check_files.h"

#include "common/collections.h"
#include "io/background_task.h"
#include "runtime/cancellation.h"
#include "sql/recovery.h"
#include "tools/checker.h"

namespace bowstring {
namespace {

// Of the text in one batch, unless one file has more.
constexpr size_t kBatchBytes = size_t{16} << 10;
// The syntax of a longer file would take too much memory at once, so it is parsed as it is bound.
constexpr size_t kMostParsedAhead = size_t{1} << 20;

struct ParsedFile {
  std::vector<std::vector<Token>> tokens;
  std::vector<ParsedStatement> statements{};
};

// Takes the first of `files`.
std::vector<ParsedFile> ParseBatch(std::span<const SourceFile>* files) {
  std::vector<ParsedFile> batch;
  for (size_t bytes = 0; !files->empty() && bytes < kBatchBytes; *files = files->subspan(1)) {
    const std::string& text = *files->front().text;
    bytes += text.size();
    ParsedFile& file = batch.emplace_back(SplitStatements(text));
    if (text.size() <= kMostParsedAhead) file.statements = Map(file.tokens, ParseWithRecovery);
  }
  return batch;
}

Result<std::vector<Diagnostic>> CheckParsed(Analyzer* analyzer, const SourceFile& source,
                                            ParsedFile* file) {
  std::vector<Diagnostic> found;
  for (size_t i = 0; i < file->tokens.size(); ++i) {
    ParsedStatement* parsed = file->statements.empty() ? nullptr : &file->statements[i];
    AnalyzedStatement statement = analyzer->Analyze(source, std::move(file->tokens[i]), parsed);
    for (Diagnostic& finding : FindingsOf(source, statement)) {
      if (finding.code == ErrorCode::kCancelled) return finding.ToStatus();
      found.push_back(std::move(finding));
    }
    file->tokens[i] = std::move(statement.tokens);
    if (parsed != nullptr) parsed->syntax = std::move(statement.syntax);
  }
  return found;
}

}  // namespace

Result<std::vector<std::vector<Diagnostic>>> CheckFiles(const Session& session,
                                                        std::span<const SourceFile> files) {
  Analyzer analyzer(session.Clone(), {.keeps_view_plans = false});
  std::vector<std::vector<Diagnostic>> found;
  std::span<const SourceFile> unparsed = files;
  std::vector<ParsedFile> other;
  const auto parse_next = [&] {
    other.clear();
    other = ParseBatch(&unparsed);
    return Status::OK();
  };
  for (std::vector<ParsedFile> batch = ParseBatch(&unparsed); !batch.empty(); batch.swap(other)) {
    std::optional<BackgroundTask> parsing;
    if (!unparsed.empty() && CurrentQuery::Get()->threads() > 1) parsing.emplace(parse_next);
    for (ParsedFile& file : batch) {
      const SourceFile& source = files[found.size()];
      ASSIGN_OR_RETURN(found.emplace_back(), CheckParsed(&analyzer, source, &file));
    }
    RETURN_IF_ERROR(parsing ? parsing->Wait() : parse_next());
  }
  return found;
}

}  // namespace bowstring
