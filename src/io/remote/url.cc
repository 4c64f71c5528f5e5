#include "io/remote/url.h"

#include <algorithm>
#include <cctype>
#include <cstdlib>
#include <memory>

#include <curl/curl.h>
#include <fmt/format.h>
#include <re2/re2.h>

#include "common/identifier.h"

namespace bowstring {
namespace {

Status BadUrl(std::string_view url, std::string_view why) {
  return Error(ErrorCode::kInvalidArgument, QuoteString(url), " is not a valid URL")
      .Detail(why)
      .ToStatus();
}

std::string PartOfUrl(CURLU* url, CURLUPart part, unsigned flags = 0) {
  char* text = nullptr;
  if (curl_url_get(url, part, &text, flags) != CURLUE_OK) return {};
  return std::unique_ptr<char, decltype(&curl_free)>(text, curl_free).get();
}

// It is parsed by the library that will send the request, so the two cannot disagree.
Result<std::string> CanonicalHttpUrl(std::string_view url) {
  const std::unique_ptr<CURLU, decltype(&curl_url_cleanup)> parsed(curl_url(), curl_url_cleanup);
  const CURLUcode code = curl_url_set(parsed.get(), CURLUPART_URL, std::string(url).c_str(),
                                      CURLU_ALLOW_SPACE | CURLU_URLENCODE);
  if (code != CURLUE_OK) return BadUrl(url, curl_url_strerror(code));
  const std::string path = PartOfUrl(parsed.get(), CURLUPART_PATH);
  static const RE2 way_up(R"((?i)(/|\\|%2f|%5c)(\.|%(25)*2e){2}($|[/\\;%]))");
  if (RE2::PartialMatch(path, way_up)) return BadUrl(url, "its path has an encoded `..`");
  const std::string port = PartOfUrl(parsed.get(), CURLUPART_PORT, CURLU_NO_DEFAULT_PORT);
  return Concat(PartOfUrl(parsed.get(), CURLUPART_SCHEME), "://",
                AsciiLower(PartOfUrl(parsed.get(), CURLUPART_HOST)), port.empty() ? "" : ":", port,
                path);
}

}  // namespace

Result<Storage> StorageOf(std::string_view url) {
  const std::string scheme = AsciiLower(url.substr(0, url.find(':')));
  if (scheme == "http" || scheme == "https") return Storage::kHttp;
  if (scheme == "s3" || scheme == "s3a") return Storage::kS3;
  if (scheme == "gs" || scheme == "gcs") return Storage::kGcs;
  if (scheme == "az") return Storage::kAzure;
  return Error(ErrorCode::kNotSupported, QuoteString(url), " is a URL of an unknown kind")
      .Hint("write a path, or a URL that starts with s3://, gs://, az://, https:// or http://")
      .ToStatus();
}

Result<ObjectUrl> ObjectUrl::Parse(std::string_view url) {
  const size_t start = url.find("://") + 3;
  const size_t end = std::min(url.find('/', start), url.size());
  ObjectUrl parsed{Concat(url.substr(0, end), '/'), std::string(url.substr(start, end - start)),
                   std::string(url.substr(std::min(end + 1, url.size())))};
  static const RE2 bucket("[A-Za-z0-9$][A-Za-z0-9._-]*");
  if (parsed.bucket.find_first_of(":@") != std::string::npos)
    return BadUrl(url, "it starts with a bucket's name; credentials and the server are settings");
  if (!RE2::FullMatch(parsed.bucket, bucket))
    return BadUrl(url, "a bucket's name has letters, digits, dots, dashes and underscores");
  // Some servers and proxies resolve these, and others take them for a part of the key.
  static const RE2 dots(R"((^|[/\\])\.\.?($|[/\\]))", RE2::Latin1);
  if (RE2::PartialMatch(parsed.key, dots)) return BadUrl(url, "a key cannot have `.` or `..`");
  return parsed;
}

Result<std::string> CanonicalUrl(std::string_view url) {
  ASSIGN_OR_RETURN(const Storage storage, StorageOf(url));
  std::string canonical;
  if (storage == Storage::kHttp) {
    ASSIGN_OR_RETURN(canonical, CanonicalHttpUrl(url));
  } else {
    ASSIGN_OR_RETURN(const ObjectUrl object, ObjectUrl::Parse(url));
    const char* scheme = storage == Storage::kGcs ? "gs" : "az";
    canonical =
        Concat(storage == Storage::kS3 ? "s3" : scheme, "://", object.bucket, '/', object.key);
  }
  if (canonical.ends_with('/')) canonical.pop_back();
  return canonical;
}

bool IsWithinUrl(std::string_view url, std::string_view folder) {
  return url.starts_with(folder) && (url.size() == folder.size() || url[folder.size()] == '/');
}

std::string PercentEncoded(std::string_view text, std::string_view kept) {
  std::string encoded;
  for (const char c : text) {
    const auto byte = static_cast<unsigned char>(c);
    const bool is_plain = (byte < 0x80 && std::isalnum(byte) != 0) || c == '-' || c == '.' ||
                          c == '_' || c == '~' || kept.find(c) != std::string_view::npos;
    encoded += is_plain ? std::string(1, c) : fmt::format("%{:02X}", byte);
  }
  return encoded;
}

std::string SettingOrVariable(const std::string& setting,
                              std::initializer_list<const char*> names) {
  if (!setting.empty()) return setting;
  for (const char* name : names) {
    if (const char* value = std::getenv(name); value != nullptr && *value != '\0') return value;
  }
  return {};
}

}  // namespace bowstring
