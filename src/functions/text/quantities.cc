// Quantities as people read them: sizes in bytes, and bars.
#include <algorithm>
#include <cmath>

#include "common/identifier.h"
#include "functions/registry.h"
#include "functions/text/overloads.h"
#include "functions/vectorize.h"
#include "types/wide_numbers.h"

namespace bowstring {
namespace {

struct ByteUnits {
  uint64_t step;
  std::array<Text, 5> names;
};
constexpr ByteUnits kBinaryUnits{1024, {"KiB", "MiB", "GiB", "TiB", "PiB"}};
constexpr ByteUnits kDecimalUnits{1000, {"kB", "MB", "GB", "TB", "PB"}};

BoundFunction SizeWriter(const ByteUnits& units) {
  return Vectorize([&units](int64_t bytes) {
    auto count = static_cast<uint64_t>(Magnitude(bytes));
    if (count < units.step) return Concat(bytes, count == 1 ? " byte" : " bytes");
    size_t unit = 0;
    for (; count >= units.step * units.step && unit + 1 < units.names.size(); ++unit)
      count /= units.step;
    return Concat(bytes < 0 ? "-" : "", count / units.step, '.',
                  count % units.step * 10 / units.step, ' ', units.names[unit]);
  });
}

std::optional<uint64_t> BytesInUnit(Text name) {
  constexpr std::array<Text, 5> kWords = {"kilobyte", "megabyte", "gigabyte", "terabyte",
                                          "petabyte"};
  const std::string lower = AsciiLower(name);
  const auto spells = [&](Text word) {
    return lower == word.substr(0, 1) || lower == word ||
           (lower.ends_with('s') && Text(lower).substr(0, lower.size() - 1) == word);
  };
  if (spells("byte")) return 1;
  uint64_t binary = 1, decimal = 1;
  for (size_t i = 0; i < kWords.size(); ++i) {
    binary *= kBinaryUnits.step;
    decimal *= kDecimalUnits.step;
    if (AsciiEqualsIgnoreCase(name, kBinaryUnits.names[i])) return binary;
    if (AsciiEqualsIgnoreCase(name, kDecimalUnits.names[i]) || spells(kWords[i])) return decimal;
  }
  return std::nullopt;
}

// The number is read as a decimal, as in a double 1.001 kB would be 1000 bytes.
Result<uint64_t> ParseSize(Text text) {
  constexpr int kPlaces = 18;
  const size_t number_size = text.find_last_of("0123456789.") + 1;
  const std::optional<Int256> number = ParseWideDecimal(text.substr(0, number_size), kPlaces);
  const std::optional<uint64_t> unit = BytesInUnit(Trim(text.substr(number_size)));
  if (!number || number->IsNegative() || !unit) {
    return Error(ErrorCode::kInvalidArgument, QuoteString(text), " is not a size")
        .Detail(
            "a size is a number of 0 or more and a unit, such as '512 bytes', '2 MB' or '1.5 GiB'")
        .ToStatus();
  }
  const std::optional<Int128> digits = IfFitsInt128(*number);
  if (!digits) return Overflow("UBIGINT");
  const Int128 one = PowerOfTen(kPlaces);
  const Int128 bytes = (*digits / one * *unit) + (*digits % one * *unit / one);
  if (bytes > UINT64_MAX) return Overflow("UBIGINT");
  return static_cast<uint64_t>(bytes);
}

Result<std::string> Bar(double x, double low, double high, double width) {
  constexpr int kWidest = 1000;
  constexpr std::array<Text, 9> kEighths = {"", "▏", "▎", "▍", "▌", "▋", "▊", "▉", "█"};
  if (std::isnan(width) || width < 1 || width > kWidest)
    return Error(ErrorCode::kOutOfRange, "a bar's width is from 1 to ", kWidest).ToStatus();
  double filled = 0;
  if (x > low && !std::isnan(high)) filled = x >= high ? width : width * (x - low) / (high - low);
  if (!std::isfinite(filled)) {
    return Error(ErrorCode::kOutOfRange, "cannot draw a bar on a scale from ", low, " to ", high)
        .ToStatus();
  }
  std::string bar;
  auto spaces = static_cast<int>(width);
  for (auto eighths = static_cast<int>(filled * 8); eighths > 0; eighths -= 8, --spaces)
    bar += kEighths[std::min(eighths, 8)];
  bar.append(std::max(spaces, 0), ' ');
  return bar;
}

}  // namespace

void RegisterQuantities(FunctionRegistry* r) {
  r->Add({"format_bytes formatreadablesize", "format_bytes(bytes)",
          "A size in units of 1024, cut to one decimal place.", "format_bytes(1536)", "1.5 KiB"},
         {SizeWriter(kBinaryUnits)});
  r->Add({"formatreadabledecimalsize", "formatReadableDecimalSize(bytes)",
          "The same in units of 1000.", "formatReadableDecimalSize(2500000)", "2.5 MB"},
         {SizeWriter(kDecimalUnits)});
  r->Add({"parse_formatted_bytes", "parse_formatted_bytes(size)",
          "The whole bytes in a size with either kind of unit.", "parse_formatted_bytes('1.5 KiB')",
          "1536"},
         {Vectorize(ParseSize)});
  r->Add({"bar", "bar(x, low, high[, width])",
          "A bar that is empty at `low` and full at `high`, padded with spaces to `width` "
          "characters, or 80.",
          "rtrim(bar(5, 0, 8, 4))", "██▌"},
         WithDefaults(Vectorize(Bar), {Value::Double(80)}));
}

}  // namespace bowstring
