#include "tools/lsp/connection.h"

#include <charconv>
#include <istream>
#include <ostream>

#include <re2/re2.h>

#include "common/strings.h"
#include "tools/lsp/line_index.h"

namespace bowstring::lsp {
namespace {

// Only the end of a long line is kept, as that is where a header follows stray bytes.
bool ReadHeaderLine(std::istream* input, std::string* line) {
  constexpr size_t kLongest = 1024;
  line->clear();
  for (char next = 0; input->get(next) && next != '\n'; line->push_back(next)) {
    if (line->size() == 2 * kLongest) line->erase(0, kLongest);
  }
  return input->good();
}

// A buffer can hold what JSON cannot: bytes that are not UTF-8, and halves of surrogate pairs. Each
// becomes a character of the same width, so that the positions of later edits still hold.
std::string WithValidCharacters(std::string text) {
  static const RE2 escape(
      R"((?i)\\ud[89ab][0-9a-f]{2}\\ud[c-f][0-9a-f]{2}|(\\ud[89a-f][0-9a-f]{2})|\\[^u])");
  for (size_t at = 0; at < text.size();) {
    size_t size = CharacterSize(text, at);
    if (size == 1 && static_cast<unsigned char>(text[at]) >= 0x80) text[at] = '?';
    if (std::array<std::string_view, 2> found;
        text[at] == '\\' &&
        escape.Match(text, at, text.size(), RE2::ANCHOR_START, found.data(), found.size())) {
      size = found[0].size();
      if (!found[1].empty()) text.replace(at, size, "\\ufffd");
    }
    at += size;
  }
  return text;
}

}  // namespace

const Json& MemberAt(const Json& value, std::initializer_list<const char*> path) {
  static const Json nothing;
  const Json* at = &value;
  for (const char* key : path) {
    const auto found = at->find(key);
    if (found == at->end()) return nothing;
    at = &*found;
  }
  return *at;
}

std::optional<size_t> Connection::ReadHeader() {
  constexpr std::string_view kField = "content-length:";
  std::optional<size_t> length;
  bool has_lines = false;
  for (std::string line; ReadHeaderLine(input_, &line);) {
    if (Trim(line).empty() && has_lines) return length;
    has_lines |= !Trim(line).empty();
    // It need not start the line: the content of a malformed frame may stand before it.
    const size_t field = AsciiLower(line).rfind(kField);
    if (field == std::string::npos) continue;
    const std::string_view digits = Trim(std::string_view(line).substr(field + kField.size()));
    uint32_t value = 0;
    const auto [end, failure] = std::from_chars(digits.begin(), digits.end(), value);
    length.reset();
    if (failure == std::errc() && end == digits.end()) length = value;
  }
  return std::nullopt;
}

// In blocks, so that memory follows what has really arrived.
std::optional<std::string> Connection::ReadContent(size_t length) {
  constexpr size_t kBlock = size_t{1} << 20;
  std::string content;
  while (content.size() < length) {
    const size_t start = content.size();
    const size_t size = std::min(kBlock, length - start);
    content.resize(start + size);
    if (!input_->read(content.data() + start, static_cast<std::streamsize>(size)))
      return std::nullopt;
  }
  return content;
}

std::optional<Json> Connection::Receive() {
  while (input_->good() && output_->good()) {
    const std::optional<size_t> length = ReadHeader();
    std::optional<std::string> content = ReadContent(length.value_or(0));
    if (!content || !input_->good()) break;
    Json message = Json::parse(*content, nullptr, /*allow_exceptions=*/false);
    if (message.is_discarded())
      message = Json::parse(WithValidCharacters(std::move(*content)), nullptr, false);
    if (!message.is_discarded()) return std::make_optional(std::move(message));
    Fail(nullptr, RpcError::kParseError,
         length ? "the content is not JSON" : "the header has no valid Content-Length");
  }
  return std::nullopt;
}

bool Connection::HasInput() const { return input_->rdbuf()->in_avail() > 0; }

void Connection::Send(Json message) {
  message["jsonrpc"] = "2.0";
  const std::string content = message.dump(-1, ' ', false, Json::error_handler_t::replace);
  *output_ << Concat("Content-Length: ", content.size(), "\r\n\r\n", content) << std::flush;
}

void Connection::Reply(const Json& id, Json result) {
  Send({{"id", id}, {"result", std::move(result)}});
}

void Connection::Fail(const Json& id, RpcError code, const std::string& message) {
  Send({{"id", id}, {"error", {{"code", code}, {"message", message}}}});
}

void Connection::Notify(const char* method, Json params) {
  Send({{"method", method}, {"params", std::move(params)}});
}

void Connection::Request(const char* method, Json params) {
  Send({{"id", ++requests_}, {"method", method}, {"params", std::move(params)}});
}

}  // namespace bowstring::lsp
