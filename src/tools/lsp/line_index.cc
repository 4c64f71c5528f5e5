#include "tools/lsp/line_index.h"

#include <algorithm>

#include <utf8proc.h>

namespace bowstring::lsp {

size_t CharacterSize(std::string_view text, size_t at) {
  if (static_cast<unsigned char>(text[at]) < 0x80) return 1;
  utf8proc_int32_t character = 0;
  const auto size = utf8proc_iterate(reinterpret_cast<const utf8proc_uint8_t*>(text.data() + at),
                                     static_cast<utf8proc_ssize_t>(text.size() - at), &character);
  return std::max<utf8proc_ssize_t>(size, 1);
}

LineIndex::LineIndex(TextPtr text, Encoding encoding)
    : text_(std::move(text)), encoding_(encoding) {
  const std::string& bytes = *text_;
  for (size_t i = 0; i < bytes.size(); ++i) {
    if (bytes[i] == '\n' || (bytes[i] == '\r' && bytes[i + 1] != '\n'))
      line_starts_.push_back(i + 1);
  }
}

size_t LineIndex::UnitsOf(size_t character_size) const {
  if (encoding_ == Encoding::kUtf8) return character_size;
  return character_size == 4 ? 2 : 1;
}

uint32_t LineIndex::OffsetOf(Position position) const {
  const std::string& text = *text_;
  if (position.line >= line_starts_.size()) return text.size();
  size_t at = line_starts_[position.line];
  for (size_t units = 0; at < text.size() && text[at] != '\n' && text[at] != '\r';) {
    const size_t size = CharacterSize(text, at);
    units += UnitsOf(size);
    if (units > position.character) break;
    at += size;
  }
  return at;
}

Position LineIndex::PositionOf(size_t offset) const {
  offset = std::min(offset, text_->size());
  const size_t line = std::ranges::upper_bound(line_starts_, offset) - line_starts_.begin() - 1;
  if (last_offset_ <= line_starts_[line] || last_offset_ > offset) {
    last_offset_ = line_starts_[line];
    last_character_ = 0;
  }
  while (last_offset_ < offset) {
    const size_t size = CharacterSize(*text_, last_offset_);
    last_character_ += UnitsOf(size);
    last_offset_ += size;
  }
  return {line, last_character_};
}

}  // namespace bowstring::lsp
