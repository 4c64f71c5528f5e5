// Secrets are found by patterns and not by the parser, as they must also be hidden in a statement
// that is mistyped. The text keeps its length, so spans still point to the same places.
#include "bowstring/secrets.h"

#include <algorithm>
#include <array>

#include <re2/re2.h>

#include "common/strings.h"

namespace bowstring {
namespace {

// Calls `found` with the first group of each match.
template <typename Found>
void ForEachGroup(std::string_view text, const RE2& pattern, Found found) {
  for (std::string_view group; RE2::FindAndConsume(&text, pattern, &group);) found(group);
}

bool MayHoldSecrets(std::string_view text) {
  constexpr auto kMarks = std::to_array<std::string_view>({"://", "s3_", "gcs_", "azure_"});
  const std::string lower = AsciiLower(text);
  return std::ranges::any_of(kMarks, [&](auto mark) { return lower.find(mark) != lower.npos; });
}

}  // namespace

std::string MaskSecrets(std::string_view text) {
  std::string masked(text);
  if (!MayHoldSecrets(text)) return masked;
  static const RE2 setting(
      R"((?is)\b(?:s3_(?:access|secret|session)|gcs_access|azure_storage_conn)\w*"?)"
      R"((?:\s|--[^\n]*\n|/\*.*?\*/)*(?:(?:=|:=|\bto\b)(?:\s|--[^\n]*\n|/\*.*?\*/)*|\s)"
      R"()(e?'(?:[^']|'')*'?|"[^"]*"?|\$\w*\$.*?(?:\$\w*\$|$)))",
      RE2::Latin1);
  static const RE2 bare_setting(
      R"((?i)\b(?:s3_(?:access|secret|session)|gcs_access|azure_storage_conn)\w*"?)"
      R"(\s*(?:=|\bto\b)\s*([^\s;'"]+))",
      RE2::Latin1);
  static const RE2 user(R"(://([^\s/?#']+)@)", RE2::Latin1);
  // People paste a password with its slashes and spaces. Only digits after the colon are a port.
  static const RE2 password(R"(://([^\s/?#':\[]+:\d*[^\d\s/?#@'][^@'\n]*)@)", RE2::Latin1);
  static const RE2 key(R"((?i)\b(?:s3a?|gc?s|az)://([^\s/':]+:[^\s@']*)@)", RE2::Latin1);
  // A URL may hold spaces and quotes, so where it ends is not known.
  static const RE2 query(R"((?i)\b(?:https?|az|abfss?|wasbs?)://[^?\n]*(\?[^\n]*))", RE2::Latin1);
  static const RE2 parameter(
      R"((?i)[?&](?:[^=&\s]*(?:sig|signature|token|key|keyid|secret|credential|password|pwd|auth)"
      R"(|jwt)|code)=([^&#"'\s]*))",
      RE2::Latin1);
  const auto mask = [&](std::string_view secret) {
    if (secret.starts_with('\'')) secret.remove_prefix(1);
    if (secret.ends_with('\'')) secret.remove_suffix(1);
    const auto begin = masked.begin() + (secret.data() - text.data());
    std::replace_if(begin, begin + std::ssize(secret), [](char c) { return c != '\n'; }, '*');
  };
  for (const RE2* pattern : {&setting, &bare_setting, &user, &password, &key})
    ForEachGroup(text, *pattern, mask);
  ForEachGroup(text, query, [&](std::string_view found) { ForEachGroup(found, parameter, mask); });
  return masked;
}

}  // namespace bowstring
