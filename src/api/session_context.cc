#include "bowstring/session_context.h"

#include <filesystem>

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

using Outcome = Result<std::optional<Relation>>;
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
  return Guarded([&] { return reader->ToTable(); });
}

Result<Relation> ScanTable(const Result<TablePtr>& table) {
  RETURN_IF_ERROR(table);
  ASSIGN_OR_RETURN(const auto provider, MemoryTable::Make(*table));
  return Builder::Scan(provider, {});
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

// The name stays with the file when the working directory changes.
Status RegisterPath(Session* session, std::string_view name, const std::string& path,
                    Result<ProviderPtr> (*open)(const std::string&)) {
  return Register(session, name, [&]() -> Result<FileOpener> {
    RETURN_IF_ERROR(OpenForReading(path));
    return [open, absolute = std::filesystem::absolute(path).string()] { return open(absolute); };
  });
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
        return RunStatement(impl_->session.get(), **statement, impl_->text, {});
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
        std::optional<Relation> result;
        for (const ast::Statement& statement : statements) {
          if (result) RETURN_IF_ERROR(FrameFactory::Make(session_, result, text).Collect());
          ASSIGN_OR_RETURN(result, RunStatement(session_.get(), statement, text, parameters));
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
  return MakeFrame(session_, [&]() -> Result<Relation> {
    ASSIGN_OR_RETURN(const Name parts, ParseName(name));
    return SessionCatalog(session_->directory(), Environment::InZone(options().time_zone).context)
        .OpenTable(parts);
  });
}

DataFrame SessionContext::FromPlan(const LogicalPlan& plan) const {
  return MakeFrame(session_, [&] { return plan.relation(); });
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

DataFrame SessionContext::ReadFile(const std::string& path) const {
  return MakeFrame(session_, [&] { return ScanFile(path, OpenFile(path)); });
}

DataFrame SessionContext::ReadParquet(const std::string& path) const {
  return MakeFrame(session_, [&] { return ScanFile(path, OpenParquet(path)); });
}

DataFrame SessionContext::ReadCsv(const std::string& path) const {
  return MakeFrame(session_, [&] { return ScanFile(path, OpenCsv(path)); });
}

Status SessionContext::RegisterTable(std::string_view name, const TablePtr& table) {
  return Register(session_.get(), name, [&] { return MemoryTable::Make(table); });
}

Status SessionContext::RegisterTable(std::string_view name,
                                     const std::shared_ptr<arrow::RecordBatchReader>& reader) {
  return Register(session_.get(), name, [&] { return ReadAll(reader).Map(MemoryTable::Make); });
}

Status SessionContext::RegisterFile(std::string_view name, const std::string& path) {
  return RegisterPath(session_.get(), name, path, OpenFile);
}

Status SessionContext::RegisterParquet(std::string_view name, const std::string& path) {
  return RegisterPath(session_.get(), name, path, OpenParquet);
}

Status SessionContext::RegisterCsv(std::string_view name, const std::string& path) {
  return RegisterPath(session_.get(), name, path,
                      [](const std::string& file) { return OpenCsv(file); });
}

}  // namespace bowstring
