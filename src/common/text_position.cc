#include "common/text_position.h"

#include <algorithm>
#include <vector>

namespace bowstring {
namespace {

// `position` is that of `begin`.
TextPosition PositionAfter(TextPosition position, const std::string& text, size_t begin,
                           size_t end) {
  for (size_t i = begin; i < end; ++i) {
    if (text[i] == '\n') {
      position = {.line = position.line + 1, .line_begin = i + 1};
    } else if (TextPosition::StartsCharacter(text[i])) {
      ++position.column;
    }
  }
  return position;
}

}  // namespace

TextPosition TextPosition::Of(const std::shared_ptr<const std::string>& text, size_t byte) {
  constexpr size_t kStep = 1024;
  thread_local std::weak_ptr<const std::string> last;
  // Of each multiple of kStep, as far as they have been needed.
  thread_local std::vector<TextPosition> steps;
  if (last.lock() != text) {
    steps = std::vector<TextPosition>(1);
    last = text;
  }
  byte = std::min(byte, text->size());
  for (size_t end = steps.size() * kStep; end <= byte; end += kStep)
    steps.push_back(PositionAfter(steps.back(), *text, end - kStep, end));
  return PositionAfter(steps[byte / kStep], *text, byte - byte % kStep, byte);
}

}  // namespace bowstring
