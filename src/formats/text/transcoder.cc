#include "formats/text/transcoder.h"

#include <algorithm>

#include <arrow/util/utf8.h>
#include <iconv.h>

#include "common/identifier.h"

namespace bowstring {

Result<Transcoder> Transcoder::From(const std::string& encoding) {
  const bool is_latin1 = EqualsIgnoreCase(encoding, "latin-1");
  iconv_t converter = iconv_open("UTF-8", is_latin1 ? "ISO-8859-1" : encoding.c_str());
  if (reinterpret_cast<intptr_t>(converter) == -1) {
    return Error(ErrorCode::kInvalidArgument, "no encoding is named ", QuoteString(encoding))
        .Hint("use a name such as 'utf-8', 'utf-16', 'windows-1252' or 'shift_jis'")
        .ToStatus();
  }
  Transcoder transcoder;
  transcoder.converter_ = {converter, iconv_close};
  return transcoder;
}

bool Transcoder::Convert(std::string_view bytes, std::string* out) {
  pending_.append(bytes);
  char* from = pending_.data();
  size_t left = pending_.size();
  int problem = E2BIG;
  while (problem == E2BIG) {
    size_t room = (2 * left) + 8;
    out->resize(out->size() + room);
    char* to = out->data() + out->size() - room;
    problem = iconv(converter_.get(), &from, &left, &to, &room) == SIZE_MAX ? errno : 0;
    out->resize(out->size() - room);
  }
  pending_.erase(0, pending_.size() - left);
  return problem != EILSEQ;
}

std::string WideEncodingOf(std::string_view start) {
  if (start.starts_with({"\xFF\xFE\0\0", 4})) return "UTF-32LE";
  if (start.starts_with("\xFF\xFE")) return "UTF-16LE";
  if (start.starts_with("\xFE\xFF")) return "UTF-16BE";
  if (start.size() < 4 || start[0] == start[1]) return "";
  if (start[1] == '\0' && start[3] == '\0') return "UTF-16LE";
  return start[0] == '\0' && start[2] == '\0' ? "UTF-16BE" : "";
}

// Western words have accented letters among plain ones, and those hardly ever form UTF-8.
bool LooksWestern(std::string_view bytes) {
  const auto is_high = [](char byte) { return (byte & 0x80) != 0; };
  size_t all = 0, in_foreign_runs = 0, in_utf8 = 0;
  for (const auto* at = bytes.begin(); at != bytes.end();) {
    const auto* first = std::find_if(at, bytes.end(), is_high);
    at = std::find_if_not(first, bytes.end(), is_high);
    const std::string_view run(first, at);
    all += run.size();
    // In Windows-1252 these bytes are punctuation, and elsewhere they start most characters.
    const bool starts_low = run.size() >= 2 && static_cast<unsigned char>(run[0]) < 0xA0;
    in_foreign_runs += run.size() >= 4 || starts_low ? run.size() : 0;
    in_utf8 += arrow::util::ValidateUTF8(run) ? run.size() : 0;
  }
  return 2 * in_foreign_runs < all && 10 * in_utf8 < all;
}

}  // namespace bowstring
