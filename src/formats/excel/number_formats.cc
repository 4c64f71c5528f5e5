#include "formats/excel/number_formats.h"

#include <unordered_map>

#include <re2/re2.h>

#include "common/collections.h"
#include "formats/excel/xml_reader.h"
#include "formats/file_limits.h"

namespace bowstring {
namespace {

// ECMA-376, part 1, 18.8.30. The ids from 27 to 36 and from 50 to 58 are East Asian, and those from
// 71 are Thai. A few are a date in one language and a time in another, where the value decides.
NumberFormat BuiltInFormat(uint32_t id) {
  const auto within = [&](uint32_t first, uint32_t last) { return id >= first && id <= last; };
  if (id == 22 || id == 77) return NumberFormat::kDateAndTime;
  if (id == 46 || id == 79) return NumberFormat::kDuration;
  if (within(18, 21) || within(32, 33) || within(45, 47) || within(75, 80))
    return NumberFormat::kTime;
  const bool is_date = within(14, 17) || within(27, 36) || within(50, 58) || within(71, 81);
  return is_date ? NumberFormat::kDate : NumberFormat::kNumber;
}

NumberFormat CustomFormat(std::string_view format_code) {
  // Quoted, escaped and padding characters, and words that are not made of date letters. Some
  // writers give just a format's name, such as Standard or Currency.
  static const RE2 literal(R"("[^"]*"|[\\_*].|general|am/pm|a/p|^[a-z]*[cfilnoprx][a-z]*$)");
  static const RE2 elapsed(R"(\[(h+|m+|s+)\])");
  // A first section that only hides some values, as in [=0]"";d/m/yy. Then a colour, a condition or
  // a locale, the decimals of a second, and the later sections.
  static const RE2 other(R"(^\[[<=>][^\]]*\][ -]*;|\[[^\]]*\]|(s)[.,]?0+|;.*)");
  // Beside these, a 0 is just text, as in hh:00.
  static const RE2 year_or_hour("yy|h:");
  std::string code = AsciiLower(format_code);
  RE2::GlobalReplace(&code, literal, "");
  if (RE2::PartialMatch(code, elapsed)) return NumberFormat::kDuration;
  RE2::GlobalReplace(&code, other, "\\1");
  const auto has = [&](const char* any) { return code.find_first_of(any) != std::string::npos; };
  if (has("0#?@") && !RE2::PartialMatch(code, year_or_hour)) return NumberFormat::kNumber;
  // An m is the minute beside an hour or a second, and otherwise the month. An e is an era's year.
  const bool has_time = has("hs");
  const bool has_date = has("yde") || (has("m") && !has_time);
  if (has_date) return has_time ? NumberFormat::kDateAndTime : NumberFormat::kDate;
  return has_time ? NumberFormat::kTime : NumberFormat::kNumber;
}

}  // namespace

Result<std::vector<NumberFormat>> ReadNumberFormats(ZipArchive* archive, const std::string& part) {
  std::unordered_map<uint32_t, NumberFormat> custom;
  std::vector<uint32_t> ids;
  const auto visit = [&](const XmlElement& element, std::string_view parent) {
    const uint32_t id = ParseXmlIndex(element["numFmtId"]).value_or(0);
    if (parent == "numFmts") custom[id] = CustomFormat(element["formatCode"]);
    if (parent == "cellXfs" && element.name() == "xf") ids.push_back(id);
    return CheckWorkbookEntries(custom.size() + ids.size());
  };
  ASSIGN_OR_RETURN(const bool exists, VisitElements(archive, part, visit));
  if (!exists && !part.empty()) return Status::Invalid("its styles are missing");
  return Map(ids, [&](uint32_t id) {
    const auto found = custom.find(id);
    return found != custom.end() ? found->second : BuiltInFormat(id);
  });
}

}  // namespace bowstring
