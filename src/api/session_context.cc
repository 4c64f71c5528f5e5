#include "bowstring/session_context.h"

#include <arrow/table.h>

#include "api/frame_factory.h"
#include "api/session_catalog.h"
#include "api/statements.h"
#include "bowstring/version.h"
#include "common/collections.h"
#include "logical/builder/builder.h"
#include "sql/parse.h"

namespace bowstring {
namespace {

using Outcome = Result<std::optional<Planned>>;
using TablePtr = std::shared_ptr<arrow::Table>;

// Passes over empty statements. Nothing at the end of the text.
std::optional<Result<ast::Statement>> NextStatement(const std::string& text, size_t* position) {
  if (text.size() > UINT32_MAX && std::exchange(*position, text.size()) == 0) {
    return Error(ErrorCode::kLimitExceeded, "the SQL is longer than 4 GiB").ToStatus();
  }
  while (*position < text.size()) {
    std::vector<Token> tokens = LexStatement(text, position);
    if (tokens.size() > 1) return ParseStatement(std::move(tokens));
  }
  return std::nullopt;
}

template <typename Body>
DataFrame MakeFrame(const std::shared_ptr<Session>& session, Body body,
                    std::shared_ptr<const std::string> source = nullptr) {
  return FrameFactory::Make(session, Guarded([&]() -> Outcome { return body(); }),
                            std::move(source));
}

Result<TablePtr> ReadAll(const std::shared_ptr<arrow::RecordBatchReader>& reader) {
  if (reader == nullptr) return Error(ErrorCode::kInvalidArgument, "the reader is null").ToStatus();
  return Guarded([&]() -> Result<TablePtr> {
    ASSIGN_OR_RETURN(arrow::RecordBatchVector batches, reader->ToRecordBatches());
    // Arrow imports an empty slice of views without its buffer, and then finds it invalid.
    std::erase_if(batches, [](const auto& batch) { return batch->num_rows() == 0; });
    return arrow::Table::FromRecordBatches(reader->schema(), batches);
  });
}

Result<Planned> ScanTable(const Result<TablePtr>& table) {
  RETURN_IF_ERROR(table);
  ASSIGN_OR_RETURN(const auto provider, MemoryTable::Make(*table));
  return Planned{Builder::Scan(provider, {})};
}

template <typename Content>
Status Register(Session* session, std::string_view name, Content content) {
  return Guarded([&] {
    ASSIGN_OR_RETURN(const Name parts, ParseName(name));
    ASSIGN_OR_RETURN(const Qualifier place, session->directory().Locate(parts));
    ASSIGN_OR_RETURN(auto made, content());
    return session->directory().Add({place, std::move(made)}, ast::OnConflict::kReplace);
  });
}

BindContext ContextOf(const Session& session) {
  return Environment::InZone(session.options().time_zone).context;
}

DataFrame FromCatalog(const std::shared_ptr<Session>& session,
                      const std::function<Result<Relation>(SessionCatalog*)>& plan) {
  return MakeFrame(session, [&] {
    return SessionCatalog(session->directory(), ContextOf(*session), *session->StartWork())
        .Plan(plan);
  });
}

DataFrame Read(const std::shared_ptr<Session>& session, const std::vector<std::string>& paths,
               std::optional<FileFormat> format, const FileOptions& options) {
  return FromCatalog(session, [=, context = ContextOf(*session)](SessionCatalog* catalog) {
    return catalog->OpenSource("", [&] { return MakeFileSource(paths, format, options, context); });
  });
}

Status RegisterPath(Session* session, std::string_view name, const std::string& path,
                    std::optional<FileFormat> format, const FileOptions& options) {
  return Register(session, name,
                  [&] { return MakeFileSource({path}, format, options, ContextOf(*session)); });
}

}  // namespace

std::string_view Version() { return BOWSTRING_VERSION; }

struct Script::Impl {
  std::shared_ptr<Session> session;
  std::shared_ptr<const std::string> text;
  size_t position = 0;
};

Script::Script(std::unique_ptr<Impl> impl) : impl_(std::move(impl)) {}
Script::Script(Script&& other) noexcept = default;
Script& Script::operator=(Script&& other) noexcept = default;
Script::~Script() = default;

std::optional<DataFrame> Script::Next() {
  const auto statement = NextStatement(*impl_->text, &impl_->position);
  if (!statement) return std::nullopt;
  return MakeFrame(
      impl_->session,
      [&]() -> Outcome {
        RETURN_IF_ERROR(*statement);
        return RunStatement(impl_->session, **statement, impl_->text, {});
      },
      impl_->text);
}

bool Script::IsComplete(std::string_view text) {
  for (size_t position = 0; position < text.size();) {
    const std::vector<Token> tokens = LexStatement(text, &position);
    if (tokens.size() > 1 && tokens.back().span.empty()) return false;
  }
  return true;
}

SessionContext::SessionContext() : SessionContext(SessionOptions()) {}
SessionContext::SessionContext(SessionOptions options)
    : session_(std::make_shared<Session>(std::move(options))) {}

SessionOptions SessionContext::options() const { return session_->options(); }
Status SessionContext::Set(std::string_view name, std::string_view value) {
  return session_->Set(name, value);
}

DataFrame SessionContext::Sql(std::string_view sql, const Parameters& parameters) {
  const auto text = std::make_shared<const std::string>(sql);
  return MakeFrame(
      session_,
      [&]() -> Outcome {
        std::vector<ast::Statement> statements;
        Name uses;
        for (size_t position = 0; auto next = NextStatement(*text, &position);) {
          ASSIGN_OR_RETURN(statements.emplace_back(), std::move(*next));
          Extend(&uses, statements.back().parameters);
        }
        if (statements.empty())
          return Error(ErrorCode::kSyntaxError, "there is no statement").ToStatus();
        RETURN_IF_ERROR(CheckAllUsed(parameters, uses));
        std::optional<Planned> result;
        for (const ast::Statement& statement : statements) {
          if (result) RETURN_IF_ERROR(FrameFactory::Make(session_, result, text).Collect());
          ASSIGN_OR_RETURN(result, RunStatement(session_, statement, text, parameters));
        }
        return result;
      },
      text);
}

Script SessionContext::OpenScript(std::string text) {
  return Script(std::make_unique<Script::Impl>(
      session_, std::make_shared<const std::string>(std::move(text))));
}

DataFrame SessionContext::Table(std::string_view name) const {
  return FromCatalog(session_,
                     [name = std::string(name)](SessionCatalog* catalog) -> Result<Relation> {
                       ASSIGN_OR_RETURN(const Name parts, ParseName(name));
                       return catalog->OpenTable(parts);
                     });
}

DataFrame SessionContext::FromPlan(const LogicalPlan& plan) const {
  return MakeFrame(session_, [&] { return Planned{plan.relation()}; });
}

DataFrame SessionContext::FromArrow(const TablePtr& table) const {
  return MakeFrame(session_, [&] { return ScanTable(table); });
}

DataFrame SessionContext::FromArrow(const std::shared_ptr<arrow::RecordBatch>& batch) const {
  return MakeFrame(session_, [&] {
    return ScanTable(batch ? arrow::Table::FromRecordBatches({batch}) : TablePtr());
  });
}

DataFrame SessionContext::FromArrow(const std::shared_ptr<arrow::RecordBatchReader>& reader) const {
  return MakeFrame(session_, [&] { return ScanTable(ReadAll(reader)); });
}

DataFrame SessionContext::ReadFiles(const std::vector<std::string>& paths,
                                    const FileOptions& options) const {
  return Read(session_, paths, std::nullopt, options);
}
DataFrame SessionContext::ReadFile(const std::string& path, const FileOptions& options) const {
  return Read(session_, {path}, std::nullopt, options);
}
DataFrame SessionContext::ReadParquet(const std::string& path, const FileOptions& options) const {
  return Read(session_, {path}, FileFormat::kParquet, options);
}
DataFrame SessionContext::ReadCsv(const std::string& path, const FileOptions& options) const {
  return Read(session_, {path}, FileFormat::kCsv, options);
}
DataFrame SessionContext::ReadJson(const std::string& path, const FileOptions& options) const {
  return Read(session_, {path}, FileFormat::kJson, options);
}
DataFrame SessionContext::ReadIpc(const std::string& path, const FileOptions& options) const {
  return Read(session_, {path}, FileFormat::kIpcFile, options);
}

Status SessionContext::RegisterTable(std::string_view name, const TablePtr& table) {
  return Register(session_.get(), name, [&] { return MemoryTable::Make(table); });
}

Status SessionContext::RegisterTable(std::string_view name,
                                     const std::shared_ptr<arrow::RecordBatchReader>& reader) {
  return Register(session_.get(), name, [&] { return ReadAll(reader).Map(MemoryTable::Make); });
}

Status SessionContext::RegisterFile(std::string_view name, const std::string& path,
                                    const FileOptions& options) {
  return RegisterPath(session_.get(), name, path, std::nullopt, options);
}
Status SessionContext::RegisterParquet(std::string_view name, const std::string& path,
                                       const FileOptions& options) {
  return RegisterPath(session_.get(), name, path, FileFormat::kParquet, options);
}
Status SessionContext::RegisterCsv(std::string_view name, const std::string& path,
                                   const FileOptions& options) {
  return RegisterPath(session_.get(), name, path, FileFormat::kCsv, options);
}
Status SessionContext::RegisterJson(std::string_view name, const std::string& path,
                                    const FileOptions& options) {
  return RegisterPath(session_.get(), name, path, FileFormat::kJson, options);
}
Status SessionContext::RegisterIpc(std::string_view name, const std::string& path,
                                   const FileOptions& options) {
  return RegisterPath(session_.get(), name, path, FileFormat::kIpcFile, options);
}

void SessionContext::Interrupt() const { ++session_->activity().interrupts; }

double SessionContext::Progress() const {
  const Activity& activity = session_->activity();
  const auto expected = static_cast<double>(std::max<int64_t>(activity.rows_expected, 1));
  return std::min(static_cast<double>(activity.rows_scanned) / expected, 1.0);
}

}  // namespace bowstring
