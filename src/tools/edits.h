// Making edits to a text.
#pragma once

#include <span>
#include <string>
#include <string_view>

#include "bowstring/diagnostic.h"

namespace bowstring {

// The edits do not overlap, and are in the order of the text.
inline std::string ApplyEdits(std::string_view text, std::span<const Fix> edits) {
  std::string edited;
  size_t copied = 0;
  for (const Fix& edit : edits) {
    edited.append(text.substr(copied, edit.span.begin - copied)).append(edit.replacement);
    copied = edit.span.end;
  }
  return edited.append(text.substr(copied));
}

}  // namespace bowstring
