#include "common/json_text.h"

#include <fmt/format.h>
#include <utf8proc.h>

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

}  // namespace bowstring
