#include "common/json_text.h"

#include <fmt/format.h>
#include <utf8proc.h>

#include "bowstring/diagnostic.h"

namespace bowstring {

std::string JsonString(std::string_view text) {
  std::string quoted = "\"";
  while (!text.empty()) {
    int32_t code = static_cast<unsigned char>(text[0]);
    const auto* bytes = reinterpret_cast<const uint8_t*>(text.data());
    const auto size = code < 0x80 ? 1 : utf8proc_iterate(bytes, std::ssize(text), &code);
    if (size < 0)
      quoted += "\uFFFD";
    else if (code == '"' || code == '\\')
      quoted += {'\\', text[0]};
    else if (code == '\n')
      quoted += "\\n";
    else if (code < ' ' || (code >= 0x7F && code < 0xA0))
      quoted += fmt::format("\\u{:04x}", code);
    else
      quoted += text.substr(0, size);
    text.remove_prefix(size < 0 ? 1 : size);
  }
  return quoted + '"';
}

std::string Diagnostic::ToJson() const {
  const auto range = [](Span bytes) {
    return fmt::format(R"({{"begin":{},"end":{}}})", bytes.begin, bytes.end);
  };
  std::string mends;
  for (const Fix& fix : fixes) {
    mends += fmt::format(R"({}{{"span":{},"replacement":{}}})", mends.empty() ? "" : ",",
                         range(fix.span), JsonString(fix.replacement));
  }
  return fmt::format(R"({{"code":{},"message":{},"detail":{},"hint":{},"span":{},"fixes":[{}]}})",
                     JsonString(ErrorCodeName(code)), JsonString(message), JsonString(detail),
                     JsonString(hint), span.empty() ? "null" : range(span), mends);
}

}  // namespace bowstring
