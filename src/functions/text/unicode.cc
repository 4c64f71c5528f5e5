#include "functions/text/unicode.h"

#include <array>
#include <cstdlib>
#include <memory>

#include <arrow/util/utf8.h>
#include <utf8proc.h>

#include "functions/text/utf8.h"
#include "runtime/large_values.h"
#include "runtime/steps.h"

namespace bowstring {
namespace {

const uint8_t* Bytes(std::string_view text) {
  return reinterpret_cast<const uint8_t*>(text.data());
}

std::string Encode(int32_t code) {
  std::array<uint8_t, 4> bytes{};
  return {bytes.begin(), bytes.begin() + utf8proc_encode_char(code, bytes.data())};
}

template <typename Function>
std::string MapCodePoints(std::string_view text, Function map) {
  std::string mapped;
  mapped.reserve(text.size());
  for (StepCounter steps; !text.empty(); steps.Add(1)) {
    const std::string_view character = PopCharacter(&text);
    const int32_t code = FirstCodePoint(character);
    mapped += code < 0 ? character : Encode(map(code));
  }
  return mapped;
}

template <bool kUpper>
std::string ChangeCase(std::string_view text) {
  std::string changed(text);
  char seen = 0;
  for (char& c : changed) {
    seen |= c;
    c ^= static_cast<uint8_t>(c - (kUpper ? 'a' : 'A')) < 26 ? 0x20 : 0;
  }
  if ((seen & 0x80) == 0) return changed;
  return MapCodePoints(text, kUpper ? utf8proc_toupper : utf8proc_tolower);
}

// utf8proc sorts a run of marks in quadratic time, and cannot be stopped.
Status CheckRunsOfMarks(std::string_view text) {
  constexpr size_t kMostMarks = 1000;
  size_t marks = 0;
  for (StepCounter steps; text.size() + marks > kMostMarks && !text.empty(); steps.Add(1)) {
    const auto category = utf8proc_category(FirstCodePoint(PopCharacter(&text)));
    marks = category >= UTF8PROC_CATEGORY_MN && category <= UTF8PROC_CATEGORY_ME ? marks + 1 : 0;
    if (marks <= kMostMarks) continue;
    return Error(ErrorCode::kLimitExceeded, "a text has more than ", kMostMarks,
                 " combining marks in a row")
        .ToStatus();
  }
  return Status::OK();
}

Result<std::string> Normalize(std::string_view text, int options) {
  RETURN_IF_ERROR(CheckRunsOfMarks(text));
  CheckRoom(text.size() * sizeof(int32_t));
  uint8_t* mapped = nullptr;
  const auto size =
      utf8proc_map(Bytes(text), static_cast<utf8proc_ssize_t>(text.size()), &mapped,
                   static_cast<utf8proc_option_t>(UTF8PROC_STABLE | UTF8PROC_COMPOSE | options));
  const std::unique_ptr<uint8_t, decltype(&std::free)> owner(mapped, std::free);
  if (size < 0) return Error(ErrorCode::kInvalidArgument, utf8proc_errmsg(size)).ToStatus();
  return std::string(mapped, mapped + size);
}

}  // namespace

int32_t FirstCodePoint(std::string_view text) {
  int32_t code = -1;
  utf8proc_iterate(Bytes(text), static_cast<utf8proc_ssize_t>(text.size()), &code);
  return code;
}

Result<std::string> CharacterOf(int64_t code) {
  if (code < 0 || code > INT32_MAX || !utf8proc_codepoint_valid(static_cast<int32_t>(code))) {
    return Error(ErrorCode::kOutOfRange, code, " is not a Unicode code point").ToStatus();
  }
  return Encode(static_cast<int32_t>(code));
}

std::string InUpperCase(std::string_view text) { return ChangeCase<true>(text); }

std::string InLowerCase(std::string_view text) { return ChangeCase<false>(text); }

std::string Capitalized(std::string_view text) {
  bool in_word = false;
  return MapCodePoints(text, [&](int32_t code) {
    const auto category = utf8proc_category(code);
    const bool word = category >= UTF8PROC_CATEGORY_LU && category <= UTF8PROC_CATEGORY_NO;
    return std::exchange(in_word, word) ? utf8proc_tolower(code) : utf8proc_totitle(code);
  });
}

Result<std::string> Composed(std::string_view text) { return Normalize(text, 0); }

Result<std::string> WithoutAccents(std::string_view text) {
  return Normalize(text, UTF8PROC_STRIPMARK);
}

size_t FirstGraphemeSize(std::string_view text) {
  // Of two ASCII characters, only CR and LF go together.
  if (text.size() == 1 || (((text[0] | text[1]) & 0x80) == 0 && text[0] != '\r')) return 1;
  std::string_view rest = text;
  int32_t previous = FirstCodePoint(PopCharacter(&rest)), state = 0;
  for (StepCounter steps; !rest.empty(); steps.Add(1)) {
    const int32_t next = FirstCodePoint(rest);
    if (previous < 0 || next < 0 || utf8proc_grapheme_break_stateful(previous, next, &state)) break;
    previous = next;
    PopCharacter(&rest);
  }
  return text.size() - rest.size();
}

std::string WithBadBytesAs(std::string_view bytes, std::string_view replacement) {
  std::string text;
  for (StepCounter steps; !bytes.empty(); steps.Add(1)) {
    int32_t code = 0;
    const auto size = utf8proc_iterate(Bytes(bytes), std::ssize(bytes), &code);
    text += size > 0 ? bytes.substr(0, size) : replacement;
    bytes.remove_prefix(size > 0 ? size : 1);
  }
  return text;
}

Result<std::string_view> AsUtf8(std::string_view bytes) {
  arrow::util::InitializeUTF8();
  if (arrow::util::ValidateUTF8(bytes)) return bytes;
  return Error(ErrorCode::kInvalidCast, "the bytes are not UTF-8").ToStatus();
}

}  // namespace bowstring
