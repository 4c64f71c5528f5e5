// The base protocol: JSON-RPC messages, each after a header that gives its length.
#pragma once

#include <iosfwd>
#include <optional>
#include <string>

#include <nlohmann/json.hpp>

namespace bowstring::lsp {

using Json = nlohmann::json;

enum class RpcError : int32_t {
  kParseError = -32700,
  kInvalidRequest = -32600,
  kMethodNotFound = -32601,
  kInvalidParams = -32602,
  kInternalError = -32603,
  kServerNotInitialized = -32002,
  kRequestFailed = -32803,
};

// Null if there is nothing at the end of the path.
const Json& MemberAt(const Json& value, std::initializer_list<const char*> path);

class Connection {
 public:
  Connection(std::istream* input, std::ostream* output) : input_(input), output_(output) {}

  // Nothing once either stream has ended. It answers a malformed frame itself, and reads on.
  std::optional<Json> Receive();
  // Whether more has arrived already.
  bool HasInput() const;

  void Reply(const Json& id, Json result);
  void Fail(const Json& id, RpcError code, const std::string& message);
  void Notify(const char* method, Json params);
  // The answer is not waited for.
  void Request(const char* method, Json params);

 private:
  // The length of the content. Nothing if the header is malformed, or the input has ended.
  std::optional<size_t> ReadHeader();
  std::optional<std::string> ReadContent(size_t length);
  void Send(Json message);

  std::istream* input_;
  std::ostream* output_;
  int64_t requests_ = 0;
};

}  // namespace bowstring::lsp
