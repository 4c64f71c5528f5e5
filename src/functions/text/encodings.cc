// Bytes and integers written as text, and read back.
#include <algorithm>
#include <charconv>

#include <arrow/util/base64.h>
#include <arrow/util/string.h>
#include <fmt/format.h>

#include "common/identifier.h"
#include "functions/registry.h"
#include "functions/text/overloads.h"
#include "functions/text/unicode.h"
#include "functions/text/utf8.h"
#include "functions/vectorize.h"

namespace bowstring {
namespace {

constexpr Text kHexDigits = "0123456789ABCDEF";

// 16 if it is no hexadecimal digit.
int HexValue(char digit) {
  if (digit >= '0' && digit <= '9') return digit - '0';
  const int letter = (digit | 0x20) - 'a';
  return letter >= 0 && letter < 6 ? letter + 10 : 16;
}

// Each digit stands for `kBits` bits.
template <int kBits>
std::string BytesInDigits(Text bytes) {
  CheckRoom(bytes.size() * (8 / kBits));
  std::string digits(bytes.size() * (8 / kBits), '0');
  char* next = digits.data();
  for (const uint8_t byte : bytes) {
    for (int shift = 8 - kBits; shift >= 0; shift -= kBits)
      *next++ = kHexDigits[(byte >> shift) % (1 << kBits)];
  }
  return digits;
}

// The first byte may have fewer digits than the others.
template <int kBits>
Result<std::string> BytesOfDigits(Text digits) {
  std::string bytes;
  for (int byte = 0; !digits.empty();) {
    const int value = HexValue(digits[0]);
    if (value >= 1 << kBits) {
      return Error(ErrorCode::kInvalidArgument, QuoteString(PopCharacter(&digits)), " is not a ",
                   kBits == 1 ? "binary" : "hexadecimal", " digit")
          .ToStatus();
    }
    byte = byte << kBits | value;
    digits.remove_prefix(1);
    if (digits.size() % (8 / kBits) == 0) bytes += static_cast<char>(std::exchange(byte, 0));
  }
  return bytes;
}

// A negative integer is in two's complement, of 64 bits unless it is a HUGEINT.
template <int kBits>
std::vector<BoundFunction> DigitWriters() {
  static constexpr const char* kFormat = kBits == 1 ? "{:b}" : "{:X}";
  const BoundFunction of_text = Vectorize(BytesInDigits<kBits>);
  const BoundFunction of_word = Vectorize([](uint64_t n) { return fmt::format(kFormat, n); });
  return {of_text, OfBlob(of_text),
          BoundFunction(of_word).Typed({LogicalType::BigInt()}, LogicalType::Varchar()), of_word,
          Vectorize([](Int128 n) {
            return fmt::format(kFormat, static_cast<UInt128>(n));
          }).Typed({LogicalType::HugeInt()}, LogicalType::Varchar())};
}

Result<std::string> InBase(int64_t number, int64_t radix, int64_t length) {
  constexpr int64_t kLongest = 64;
  if (number < 0 || radix < 2 || radix > 36 || length < 0 || length > kLongest) {
    return Error(ErrorCode::kInvalidArgument, "cannot write ", number, " in base ", radix)
        .Detail(
            "the number cannot be negative, the base is from 2 to 36, and the length from 0 to ",
            kLongest)
        .ToStatus();
  }
  std::array<char, kLongest> digits{};
  const int64_t count =
      std::to_chars(digits.data(), digits.data() + kLongest, number, static_cast<int>(radix)).ptr -
      digits.data();
  return std::string(std::max<int64_t>(length - count, 0), '0') +
         AsciiUpper(Text(digits.data(), count));
}

Result<std::string> FromBase64(Text text) {
  Result<std::string> bytes = arrow::util::base64_decode(text);
  if (bytes.ok()) return bytes;
  return Error(ErrorCode::kInvalidArgument, "the text is not Base64")
      .Detail(bytes.status().message())
      .ToStatus();
}

Result<std::string> DecodeLeniently(Text bytes, Text on_error) {
  if (AsciiEqualsIgnoreCase(on_error, "replace")) return WithBadBytesAs(bytes, "?");
  if (AsciiEqualsIgnoreCase(on_error, "ignore")) return WithBadBytesAs(bytes, "");
  if (!AsciiEqualsIgnoreCase(on_error, "strict")) {
    return Error(ErrorCode::kInvalidArgument, QuoteString(on_error), " is not a way to decode")
        .Detail("the ways are 'strict', 'replace' and 'ignore'")
        .ToStatus();
  }
  RETURN_IF_ERROR(AsUtf8(bytes));
  return std::string(bytes);
}

// All but the unreserved characters of RFC 3986 are escaped.
std::string UrlEncoded(Text text) {
  CheckRoom(3 * text.size());
  std::string encoded;
  for (const uint8_t c : text) {
    const bool is_letter = (c | 0x20) >= 'a' && (c | 0x20) <= 'z';
    if (is_letter || (c >= '0' && c <= '9') || c == '-' || c == '.' || c == '_' || c == '~') {
      encoded += static_cast<char>(c);
    } else {
      encoded += {'%', kHexDigits[c / 16], kHexDigits[c % 16]};
    }
  }
  return encoded;
}

Result<std::string> UrlDecoded(Text text) {
  std::string decoded;
  while (!text.empty()) {
    const bool is_escape =
        text[0] == '%' && text.size() > 2 && HexValue(text[1]) < 16 && HexValue(text[2]) < 16;
    decoded +=
        is_escape ? static_cast<char>((16 * HexValue(text[1])) + HexValue(text[2])) : text[0];
    text.remove_prefix(is_escape ? 3 : 1);
  }
  RETURN_IF_ERROR(AsUtf8(decoded));
  return decoded;
}

}  // namespace

void RegisterEncodings(FunctionRegistry* r) {
  r->BeginCategory("Encodings");
  r->Add({"encode", "encode(s)", "A string's UTF-8 bytes.", "encode('é')", "\\xC3\\xA9"},
         {GivingBlob(Vectorize([](Text s) { return s; }))});
  r->Add({"decode", "decode(blob[, on_error])",
          "UTF-8 bytes as a string. Any other byte is an error, unless `on_error` is 'replace', "
          "which writes `?` for it, or 'ignore'.",
          "decode(X'C3A9')", "é"},
         {OfBlob(Vectorize(AsUtf8)), OfBlob(Vectorize(DecodeLeniently))});
  r->Add({"hex to_hex", "hex(x)", "An integer, string or blob in hexadecimal.", "hex(255)", "FF"},
         DigitWriters<4>());
  r->Add({"unhex from_hex", "unhex(digits)", "The blob that hexadecimal digits stand for.",
          "unhex('6869')", "hi"},
         {GivingBlob(Vectorize(BytesOfDigits<4>))});
  r->Add({"bin to_binary", "bin(x)", "An integer, string or blob in binary.", "bin(5)", "101"},
         DigitWriters<1>());
  r->Add({"unbin from_binary", "unbin(digits)", "The blob that binary digits stand for.",
          "unbin('1000001')", "A"},
         {GivingBlob(Vectorize(BytesOfDigits<1>))});
  r->Add({"to_base", "to_base(n, radix[, length])",
          "A number of 0 or more in a base from 2 to 36, with zeros in front to reach `length`.",
          "to_base(71, 36, 3)", "01Z"},
         WithDefaults(Vectorize(InBase), {Value::Int64(0)}));
  const BoundFunction base64 = Vectorize([](Text s) { return arrow::util::base64_encode(s); });
  r->Add({"base64 to_base64", "base64(blob)", "Bytes in Base64.", "base64('hi')", "aGk="},
         {base64, OfBlob(base64)});
  r->Add({"from_base64", "from_base64(s)", "The blob that Base64 stands for.",
          "from_base64('aGk=')", "hi"},
         {GivingBlob(Vectorize(FromBase64))});
  r->Add({"url_encode", "url_encode(s)", "With percent escapes, for use as a part of a URL.",
          "url_encode('a b/é')", "a%20b%2F%C3%A9"},
         {Vectorize(UrlEncoded)});
  r->Add({"url_decode", "url_decode(s)", "With its percent escapes undone. A `+` stays.",
          "url_decode('a%20b+c')", "a b+c"},
         {Vectorize(UrlDecoded)});
}

}  // namespace bowstring
