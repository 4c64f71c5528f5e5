#include "bowstring/options.h"

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <initializer_list>
#include <span>
#include <utility>

#include <re2/re2.h>

#include "common/collections.h"
#include "common/identifier.h"
#include "common/machine_memory.h"
#include "common/strings.h"
#include "common/time_zone.h"

namespace bowstring {
namespace {

using Units = std::initializer_list<std::pair<std::string_view, double>>;

constexpr auto kDuplicateModes = std::to_array<std::string_view>({"error", "qualify", "suffix"});
// In the order of their enums, each with its other spellings after it.
constexpr auto kNullOrders = std::to_array<std::string_view>(
    {"NULLS_FIRST,NULLS FIRST,NULL FIRST,FIRST", "NULLS_LAST,NULLS LAST,NULL LAST,LAST",
     "NULLS_FIRST_ON_ASC_LAST_ON_DESC,SQLITE,MYSQL", "NULLS_LAST_ON_ASC_FIRST_ON_DESC,POSTGRES"});
constexpr auto kDirections = std::to_array<std::string_view>({"ASCENDING,ASC", "DESCENDING,DESC"});
constexpr double kKibi = 1024;

// A number that is not negative, followed by one of `units`.
bool ParseQuantity(std::string_view text, Units units, int64_t* out) {
  double number = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), number);
  if (error != std::errc() || std::isnan(number) || number < 0) return false;
  const std::string unit = FoldCase(Trim(std::string_view(end, text.end())));
  for (const auto& [name, factor] : units) {
    if (name != unit || number * factor > 1e15) continue;
    *out = static_cast<int64_t>(std::ceil(number * factor));
    return true;
  }
  return false;
}

bool ParseCount(std::string_view text, int least, int most, int* out) {
  int number = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), number);
  if (error != std::errc() || end != text.end() || number < least || number > most) return false;
  *out = number;
  return true;
}

bool ParseSwitch(std::string_view text, bool* out) {
  const std::string word = FoldCase(text);
  if (word != "true" && word != "on" && word != "false" && word != "off") return false;
  *out = word == "true" || word == "on";
  return true;
}

template <typename Enum>
bool ParseChoice(std::string_view text, std::span<const std::string_view> choices, Enum* out) {
  for (size_t i = 0; i < choices.size(); ++i) {
    if (std::ranges::count(SplitText(choices[i], ','), AsciiUpper(text)) == 0) continue;
    *out = static_cast<Enum>(i);
    return true;
  }
  return false;
}

std::string ChoiceText(std::string_view spellings) {
  return std::string(spellings.substr(0, spellings.find(',')));
}

std::string SwitchText(bool value) { return value ? "true" : "false"; }

// A comma parts two paths, unless a backslash stands before it.
bool ParsePaths(std::string_view text, std::vector<std::string>* out) {
  std::vector<std::string> paths(text.empty() ? 0 : 1);
  for (size_t i = 0; i < text.size(); ++i) {
    if (text[i] == ',') {
      paths.emplace_back();
      while (text.substr(i + 1).starts_with(' ')) ++i;
    } else {
      if (text[i] == '\\' && i + 1 < text.size()) ++i;
      paths.back() += text[i];
    }
  }
  if (std::ranges::any_of(paths, &std::string::empty)) return false;
  *out = std::move(paths);
  return true;
}

std::string PathsText(const std::vector<std::string>& paths) {
  std::string text;
  for (const std::string& path : paths) {
    if (&path != paths.data()) text += ',';
    for (const char c : path) text.append(c == ',' || c == '\\' ? 1 : 0, '\\') += c;
  }
  // One empty path must not read as no confinement.
  return text.empty() && !paths.empty() ? "," : text;
}

bool ParseDuration(std::string_view text, std::chrono::milliseconds* out) {
  int64_t count = 0;
  const Units units = {{"", 1e3}, {"ms", 1}, {"s", 1e3}, {"min", 6e4}, {"h", 36e5}};
  if (!ParseQuantity(text, units, &count)) return false;
  *out = std::chrono::milliseconds(count);
  return true;
}

// The patterns of what a setting for remote files may hold. It goes into requests as it is.
constexpr std::string_view kEndpoint = R"(((?i:https?)://)?[\w.:\[\]-]+(/[\w./~-]*)?|)";
constexpr std::string_view kRegion = R"([\w-]*)";
constexpr std::string_view kOneLine = R"([^\x00-\x1F]*)";

template <std::string SessionOptions::* kField, const std::string_view& kPattern>
bool SetText(SessionOptions& options, std::string_view text) {
  if (!text.empty() && !RE2::FullMatch(text, RE2(kPattern, RE2::Latin1))) return false;
  options.*kField = text;
  return true;
}

template <std::string SessionOptions::* kField>
std::string GetText(const SessionOptions& options) {
  return options.*kField;
}

constexpr std::string_view kHidden = "********";

// So that copying all settings by their text cannot put the stars in place of a secret.
template <std::string SessionOptions::* kField>
bool SetSecret(SessionOptions& options, std::string_view text) {
  return text == kHidden || SetText<kField, kOneLine>(options, text);
}

template <std::string SessionOptions::* kField>
std::string GetSecret(const SessionOptions& options) {
  return std::string((options.*kField).empty() ? "" : kHidden);
}

struct Setting {
  std::string_view name;
  std::string_view accepts;
  bool (*set)(SessionOptions&, std::string_view);
  std::string (*get)(const SessionOptions&);
  bool is_secret = false;
};

template <std::string SessionOptions::* kField, const std::string_view& kPattern>
constexpr Setting TextSetting(std::string_view name, std::string_view accepts) {
  return {name, accepts, SetText<kField, kPattern>, GetText<kField>};
}

template <std::string SessionOptions::* kField>
constexpr Setting SecretSetting(std::string_view name) {
  return {name, "it on one line", SetSecret<kField>, GetSecret<kField>, true};
}

constexpr std::string_view kAnAddress = "an address such as 'http://localhost:9000'";

const auto kSettings = std::to_array<Setting>({
    {"threads", "a number from 1 to 1024, or 0 for one thread for each core",
     [](auto& o, auto text) { return ParseCount(text, 0, 1024, &o.threads); },
     [](const auto& o) { return std::to_string(o.threads); }},
    {"memory_limit", "a size such as '200MB' or '2GiB', or 0 for no limit",
     [](auto& o, auto text) {
       const Units units = {{"", 1},
                            {"b", 1},
                            {"kb", 1e3},
                            {"mb", 1e6},
                            {"gb", 1e9},
                            {"tb", 1e12},
                            {"kib", kKibi},
                            {"mib", std::pow(kKibi, 2)},
                            {"gib", std::pow(kKibi, 3)},
                            {"tib", std::pow(kKibi, 4)}};
       return ParseQuantity(text, units, &o.memory_limit);
     },
     [](const auto& o) { return std::to_string(o.memory_limit); }},
    {"temp_directory", "a path",
     [](auto& o, auto text) {
       o.temp_directory = text;
       return true;
     },
     [](const auto& o) { return o.temp_directory; }},
    {"timeout", "a time such as '500ms', '30s' or '2min', or 0 for none",
     [](auto& o, auto text) { return ParseDuration(text, &o.timeout); },
     [](const auto& o) { return Concat(o.timeout.count(), "ms"); }},
    {"batch_size", "a number from 1 to 65536",
     [](auto& o, auto text) { return ParseCount(text, 1, 65536, &o.batch_size); },
     [](const auto& o) { return std::to_string(o.batch_size); }},
    {"time_zone", "a name such as 'Europe/Paris' or an offset such as '+05:30'",
     [](auto& o, auto text) {
       if (!TimeZone::Find(text).ok()) return false;
       o.time_zone = EqualsIgnoreCase(text, "UTC") || text == "Z" ? "UTC" : text;
       return true;
     },
     [](const auto& o) { return o.time_zone; }},
    {"integer_division", "true or false",
     [](auto& o, auto text) { return ParseSwitch(text, &o.integer_division); },
     [](const auto& o) { return SwitchText(o.integer_division); }},
    {"default_null_order",
     "'nulls_first', 'nulls_last', 'nulls_first_on_asc_last_on_desc' or "
     "'nulls_last_on_asc_first_on_desc'",
     [](auto& o, auto text) { return ParseChoice(text, kNullOrders, &o.default_null_order); },
     [](const auto& o) {
       return ChoiceText(kNullOrders.at(static_cast<size_t>(o.default_null_order)));
     }},
    {"default_order", "'asc' or 'desc'",
     [](auto& o, auto text) { return ParseChoice(text, kDirections, &o.default_order); },
     [](const auto& o) {
       return ChoiceText(kDirections.at(static_cast<size_t>(o.default_order)));
     }},
    {"duplicate_output_names", "'error', 'qualify' or 'suffix'",
     [](auto& o, auto text) {
       const auto* mode = std::ranges::find(kDuplicateModes, FoldCase(text));
       if (mode == kDuplicateModes.end()) return false;
       o.duplicate_output_names = static_cast<DuplicateOutputNames>(mode - kDuplicateModes.begin());
       return true;
     },
     [](const auto& o) {
       return std::string(kDuplicateModes.at(static_cast<size_t>(o.duplicate_output_names)));
     }},
    {"lineage_metadata", "true or false",
     [](auto& o, auto text) { return ParseSwitch(text, &o.lineage_metadata); },
     [](const auto& o) { return SwitchText(o.lineage_metadata); }},
    {"file_access", "true or false",
     [](auto& o, auto text) { return ParseSwitch(text, &o.file_access); },
     [](const auto& o) { return SwitchText(o.file_access); }},
    {"allowed_directories", "paths separated by commas",
     [](auto& o, auto text) { return ParsePaths(text, &o.allowed_directories); },
     [](const auto& o) { return PathsText(o.allowed_directories); }},
    {"lock_settings", "true or false",
     [](auto& o, auto text) { return ParseSwitch(text, &o.lock_settings); },
     [](const auto& o) { return SwitchText(o.lock_settings); }},
    TextSetting<&SessionOptions::s3_endpoint, kEndpoint>("s3_endpoint", kAnAddress),
    TextSetting<&SessionOptions::s3_region, kRegion>("s3_region", "a name such as 'eu-west-1'"),
    SecretSetting<&SessionOptions::s3_access_key_id>("s3_access_key_id"),
    SecretSetting<&SessionOptions::s3_secret_access_key>("s3_secret_access_key"),
    SecretSetting<&SessionOptions::s3_session_token>("s3_session_token"),
    TextSetting<&SessionOptions::gcs_endpoint, kEndpoint>("gcs_endpoint", kAnAddress),
    SecretSetting<&SessionOptions::gcs_access_token>("gcs_access_token"),
    SecretSetting<&SessionOptions::azure_storage_connection_string>(
        "azure_storage_connection_string"),
    {"http_timeout", "a time such as '500ms', '30s' or '2min', or 0 for none",
     [](auto& o, auto text) { return ParseDuration(text, &o.http_timeout); },
     [](const auto& o) { return Concat(o.http_timeout.count(), "ms"); }},
    {"http_retries", "a number from 0 to 100",
     [](auto& o, auto text) { return ParseCount(text, 0, 100, &o.http_retries); },
     [](const auto& o) { return std::to_string(o.http_retries); }},
    TextSetting<&SessionOptions::ca_cert_file, kOneLine>("ca_cert_file", "a path"),
    {"optimizer", "true or false",
     [](auto& o, auto text) { return ParseSwitch(text, &o.optimizer); },
     [](const auto& o) { return SwitchText(o.optimizer); }},
    {"disabled_rules", "names separated by commas",
     [](auto& o, auto text) {
       o.disabled_rules.clear();
       for (const std::string_view rule : SplitText(text, ',')) {
         if (!rule.empty()) o.disabled_rules.push_back(std::string(Trim(rule)));
       }
       return true;
     },
     [](const auto& o) { return JoinTexts(o.disabled_rules, ","); }},
    {"verify_plans", "true or false",
     [](auto& o, auto text) { return ParseSwitch(text, &o.verify_plans); },
     [](const auto& o) { return SwitchText(o.verify_plans); }},
    {"force_spilling", "true or false",
     [](auto& o, auto text) { return ParseSwitch(text, &o.force_spilling); },
     [](const auto& o) { return SwitchText(o.force_spilling); }},
});

Result<const Setting*> FindSetting(std::string_view name) {
  if (EqualsIgnoreCase(name, "timezone")) name = "time_zone";
  if (EqualsIgnoreCase(name, "null_order")) name = "default_null_order";
  for (const Setting& setting : kSettings) {
    if (EqualsIgnoreCase(setting.name, name)) return &setting;
  }
  return Error(ErrorCode::kUnknownSetting, "no setting is named ", Quoted(name))
      .Detail("the settings are ", JoinTexts(SessionOptions::Names()))
      .ToStatus();
}

}  // namespace

Status SessionOptions::Set(std::string_view name, std::string_view value) {
  ASSIGN_OR_RETURN(const Setting* setting, FindSetting(name));
  if (setting->set(*this, value)) return Status::OK();
  return Error(ErrorCode::kInvalidArgument, setting->name, " cannot be ",
               setting->is_secret ? "that" : QuoteString(value))
      .Hint("write ", setting->accepts)
      .ToStatus();
}

Result<std::string> SessionOptions::Get(std::string_view name) const {
  ASSIGN_OR_RETURN(const Setting* setting, FindSetting(name));
  return setting->get(*this);
}

int64_t SessionOptions::DefaultMemoryLimit() {
  static const int64_t limit = std::min(PhysicalMemory(), ControlGroupMemory("/")) / 5 * 4;
  return limit;
}

std::vector<std::string> SessionOptions::Names() {
  return Map(kSettings, [](const Setting& setting) { return std::string(setting.name); });
}

}  // namespace bowstring
