// Turning text in other encodings into UTF-8, through iconv.
#pragma once

#include <memory>
#include <string>
#include <string_view>

#include "common/error.h"

namespace bowstring {

class Transcoder {
 public:
  // Fails if iconv does not know the encoding.
  static Result<Transcoder> From(const std::string& encoding);

  // Appends to `out`. A character that `bytes` cut short waits for the next call. False at the
  // first bytes that are no character.
  bool Convert(std::string_view bytes, std::string* out);
  bool is_within_character() const { return !pending_.empty(); }

 private:
  std::shared_ptr<void> converter_;
  std::string pending_;
};

// The encoding of a file that starts so, if it is a wide one. Empty otherwise.
std::string WideEncodingOf(std::string_view start);

// For text that is not UTF-8: whether it is more likely Windows-1252 than damaged UTF-8 or
// another script.
bool LooksWestern(std::string_view bytes);

}  // namespace bowstring
