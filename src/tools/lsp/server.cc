// One thread takes the messages in order. An edit only changes its buffer. The project is checked
// once no more input is waiting, or a request needs it, so a burst of keys costs one check.
#include "tools/lsp/server.h"

#include <set>

#include "bowstring/version.h"
#include "tools/lsp/requests.h"

namespace bowstring::lsp {
namespace {

enum class MessageType : uint8_t { kError = 1, kWarning, kInfo, kLog };

const std::string& UriIn(const Json& params) {
  return params.at("textDocument").at("uri").get_ref<const std::string&>();
}

std::optional<int64_t> VersionIn(const Json& params) {
  const Json& version = MemberAt(params, {"textDocument", "version"});
  return version.is_number_integer() ? std::optional(version.get<int64_t>()) : std::nullopt;
}

// With its place, as it may be in any file.
std::string TextOfFailure(const Status& failure) {
  const Diagnostic error = Diagnostic::From(failure);
  if (error.file.empty() || error.source == nullptr) return MessageOf(error);
  const size_t line = LineIndex(error.source, Encoding::kUtf8).PositionOf(error.span.begin).line;
  return Concat(error.file, ':', line + 1, ": ", MessageOf(error));
}

class Server {
 public:
  Server(SessionPtr session, std::vector<std::vector<std::string>> paths, bool is_offline,
         bool may_read, Connection connection)
      : connection_(connection),
        workspace_(std::move(session), std::move(paths), may_read),
        conventions_{.is_offline = is_offline} {}

  // Whether the client has asked for a shutdown.
  bool Run() {
    while (const std::optional<Json> message = connection_.Receive()) {
      if (MemberAt(*message, {"method"}) == "exit") break;
      Handle(*message);
      if (state_ == State::kRunning && !connection_.HasInput())
        Log(Guarded([&] { return Refresh(); }));
    }
    return state_ == State::kShutDown;
  }

 private:
  enum class State : uint8_t { kNew, kRunning, kShutDown };

  void Handle(const Json& message) {
    const Json& id = MemberAt(message, {"id"});
    const Json& method = MemberAt(message, {"method"});
    const Json& params = MemberAt(message, {"params"});
    const bool is_request = message.contains("id");
    const bool has_id = id.is_number() || id.is_string();
    // The answer to a request of ours.
    if (method.is_null() && (message.contains("result") || message.contains("error"))) return;
    if (!method.is_string() || (is_request && !has_id))
      return connection_.Fail(has_id ? id : Json(), RpcError::kInvalidRequest,
                              "this is no request");
    RpcError code = RpcError::kInternalError;
    const Status status = Guarded([&] {
      try {
        const auto& name = method.get_ref<const std::string&>();
        if (is_request) return Answer(id, name, params);
        if (state_ == State::kRunning) Notice(name, params);
        return Status::OK();
      } catch (const Json::exception& malformed) {
        code = RpcError::kInvalidParams;
        return Error(ErrorCode::kInvalidArgument, malformed.what()).ToStatus();
      }
    });
    if (!is_request) return Log(status);
    if (!status.ok()) connection_.Fail(id, code, TextOfFailure(status));
  }

  Status Answer(const Json& id, const std::string& method, const Json& params) {
    const bool starts = method == "initialize";
    if (state_ == State::kNew && !starts) {
      connection_.Fail(id, RpcError::kServerNotInitialized, "the first request must be initialize");
    } else if (state_ == State::kShutDown || (state_ == State::kRunning && starts)) {
      connection_.Fail(id, RpcError::kInvalidRequest, "it is too late for " + method);
    } else if (starts) {
      connection_.Reply(id, Initialize(params));
    } else if (method == "shutdown") {
      Log(Guarded([&] { return Refresh(); }));
      state_ = State::kShutDown;
      connection_.Reply(id, nullptr);
    } else {
      return AnswerForDocument(id, method, params);
    }
    return Status::OK();
  }

  Status AnswerForDocument(const Json& id, const std::string& method, const Json& params) {
    static const std::map<std::string_view, Result<Json> (DocumentRequest::*)()> handlers = {
        {"textDocument/codeAction", &DocumentRequest::CodeActions},
        {"textDocument/completion", &DocumentRequest::Completion},
        {"textDocument/definition", &DocumentRequest::Definition},
        {"textDocument/hover", &DocumentRequest::Hover},
        {"textDocument/prepareRename", &DocumentRequest::PrepareRename},
        {"textDocument/references", &DocumentRequest::References},
        {"textDocument/rename", &DocumentRequest::Rename}};
    const auto handler = handlers.find(method);
    if (handler == handlers.end()) {
      connection_.Fail(id, RpcError::kMethodNotFound, "there is no method " + method);
      return Status::OK();
    }
    // Edits for a file as it once was would damage it.
    if (handler->second == &DocumentRequest::Rename) workspace_.ForgetDisk();
    RETURN_IF_ERROR(Refresh());
    Result<Json> result = Json();
    const std::vector<size_t> files = workspace_.FilesOf(UriIn(params));
    if (auto document = files.empty() ? std::nullopt : workspace_.DocumentOf(files[0])) {
      DocumentRequest request(&workspace_, conventions_, params, std::move(*document), files);
      result = (request.*handler->second)();
    }
    result.ok() ? connection_.Reply(id, std::move(*result))
                : connection_.Fail(id, RpcError::kRequestFailed, TextOfFailure(result.status()));
    return Status::OK();
  }

  Json Initialize(const Json& params) {
    const bool is_offline = conventions_.is_offline;
    conventions_ = Conventions::Of(MemberAt(params, {"capabilities"}));
    conventions_.is_offline = is_offline;
    const Json& folders = MemberAt(params, {"workspaceFolders"});
    const Json& root = MemberAt(params, {"rootUri"});
    const Json& root_path = MemberAt(params, {"rootPath"});
    if (!folders.empty()) {
      ChangeFolders(folders, &Workspace::AddFolder);
    } else if (root.is_string()) {
      ChangeFolders(Json::array({{{"uri", root}}}), &Workspace::AddFolder);
    } else if (root_path.is_string()) {
      workspace_.AddFolder(root_path);
    }
    state_ = State::kRunning;
    constexpr int kIncremental = 2;
    const Json capabilities = {
        {"positionEncoding", conventions_.encoding == Encoding::kUtf8 ? "utf-8" : "utf-16"},
        {"textDocumentSync", {{"openClose", true}, {"change", kIncremental}, {"save", true}}},
        {"completionProvider", {{"triggerCharacters", Json::array({"."})}}},
        {"hoverProvider", true},
        {"definitionProvider", true},
        {"referencesProvider", true},
        {"codeActionProvider", {{"codeActionKinds", Json::array({"quickfix", kQualifyAction})}}},
        {"renameProvider",
         conventions_.prepares_renames ? Json{{"prepareProvider", true}} : Json(true)},
        {"workspace",
         {{"workspaceFolders", {{"supported", true}, {"changeNotifications", true}}}}}};
    return {{"capabilities", capabilities},
            {"serverInfo", {{"name", "bowstring"}, {"version", bowstring::Version()}}}};
  }

  void ChangeFolders(const Json& folders, void (Workspace::*change)(const std::string&)) {
    for (const Json& folder : folders) {
      if (const auto path = PathOfUri(folder.at("uri").get_ref<const std::string&>()))
        (workspace_.*change)(*path);
    }
  }

  // Any other notification is ignored, as the protocol allows.
  void Notice(const std::string& method, const Json& params) {
    if (method == "textDocument/didOpen") {
      const auto& text = params.at("textDocument").at("text").get_ref<const std::string&>();
      workspace_.SetBuffer({UriIn(params), std::make_shared<std::string>(text), VersionIn(params)});
    } else if (method == "textDocument/didChange") {
      Edit(params);
    } else if (method == "textDocument/didClose") {
      workspace_.CloseBuffer(UriIn(params));
    } else if (method == "textDocument/didSave" || method == "workspace/didChangeWatchedFiles") {
      workspace_.ForgetDisk();
    } else if (method == "workspace/didChangeWorkspaceFolders") {
      ChangeFolders(params.at("event").at("removed"), &Workspace::RemoveFolder);
      ChangeFolders(params.at("event").at("added"), &Workspace::AddFolder);
    } else if (method == "initialized" && conventions_.watches_files) {
      // Not only SQL files count, but data files and whole folders too.
      const Json watcher = {
          {"id", "files"},
          {"method", "workspace/didChangeWatchedFiles"},
          {"registerOptions", {{"watchers", Json::array({{{"globPattern", "**/*"}}})}}}};
      connection_.Request("client/registerCapability", {{"registrations", Json::array({watcher})}});
    }
  }

  void Edit(const Json& params) {
    const ClientText* open = workspace_.FindBuffer(UriIn(params));
    if (open == nullptr) return;
    ClientText buffer{open->uri, open->text, VersionIn(params)};
    for (const Json& change : params.at("contentChanges")) {
      const Json& range = MemberAt(change, {"range"});
      const Span span = range.is_null() ? Span{0, static_cast<uint32_t>(buffer.text->size())}
                                        : DocumentMap(buffer, conventions_).SpanOf(range);
      auto text = std::make_shared<std::string>(*buffer.text);
      text->replace(span.begin, span.end - span.begin,
                    change.at("text").get_ref<const std::string&>());
      buffer.text = std::move(text);
    }
    workspace_.SetBuffer(std::move(buffer));
  }

  // Publishes the diagnostics that have changed.
  Status Refresh() {
    if (!workspace_.Refresh()) return Status::OK();
    for (const Status& failure : workspace_.failures()) {
      const std::string text = TextOfFailure(failure);
      if (shown_.insert(text).second)
        connection_.Notify("window/showMessage",
                           {{"type", MessageType::kWarning}, {"message", text}});
    }
    const auto all = workspace_.AllFindings();
    for (const auto& [uri, revision] : published_) {
      if (!all.contains(uri)) Publish({{uri, std::make_shared<std::string>()}});
    }
    std::map<std::string, Version> before = std::exchange(published_, {});
    for (const auto& [uri, findings] : all) {
      published_[uri] = findings.revision;
      if (before[uri] != findings.revision) Publish(findings);
    }
    return Status::OK();
  }

  void Publish(const Workspace::Findings& findings) {
    const DocumentMap map(findings.document, conventions_);
    Json params = {{"uri", findings.document.uri}, {"diagnostics", Json::array()}};
    if (findings.document.version) params["version"] = *findings.document.version;
    for (const Workspace::Finding& finding : findings.list)
      params["diagnostics"].push_back(DiagnosticOf(finding, map, workspace_, conventions_));
    connection_.Notify("textDocument/publishDiagnostics", std::move(params));
  }

  void Log(const Status& failure) {
    if (failure.ok()) return;
    connection_.Notify("window/logMessage",
                       {{"type", MessageType::kError}, {"message", TextOfFailure(failure)}});
  }

  Connection connection_;
  Workspace workspace_;
  Conventions conventions_;
  State state_ = State::kNew;
  std::map<std::string, Version> published_;
  std::set<std::string> shown_;
};

}  // namespace

Status Serve(const Session& session, std::vector<std::vector<std::string>> paths,
             std::istream* input, std::ostream* output) {
  SessionPtr own = session.Clone();
  // Opening a folder must not send requests, signed with the user's credentials, to wherever its
  // files point. This also rules out pipes, among them the one that the client writes to.
  const bool is_offline = !FileAccess(own->options()).is_confined();
  if (is_offline) RETURN_IF_ERROR(own->Set("allowed_directories", "/", Setter::kHost));
  const bool may_read = FileAccess(own->options()).Resolve("/").ok();
  Server server(std::move(own), std::move(paths), is_offline, may_read, {input, output});
  if (server.Run()) return Status::OK();
  return Error(ErrorCode::kIoError, "the client has gone without asking for a shutdown").ToStatus();
}

}  // namespace bowstring::lsp
