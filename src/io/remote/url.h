// The URLs that name remote files, and how they are confined.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "common/error.h"

namespace bowstring {

enum class Storage : uint8_t { kHttp, kS3, kGcs, kAzure };

// Fails for a scheme that we do not read.
Result<Storage> StorageOf(std::string_view url);

// A URL of an object store. The key is as it is written, with no percent-encoding.
struct ObjectUrl {
  static Result<ObjectUrl> Parse(std::string_view url);

  // Such as `s3://bucket/`.
  std::string root;
  std::string bucket;
  std::string key;
};

// What confinement compares: one spelling for each place, without a user, a query or a slash at the
// end. Fails where a server might take the URL for another place than it seems to name.
Result<std::string> CanonicalUrl(std::string_view url);

// Both are canonical.
bool IsWithinUrl(std::string_view url, std::string_view folder);

// Leaves only letters, digits, `-._~` and those in `kept`.
std::string PercentEncoded(std::string_view text, std::string_view kept = "");

// The first of the environment's variables that is not empty, unless `setting` is not.
std::string SettingOrVariable(const std::string& setting, std::initializer_list<const char*> names);

}  // namespace bowstring
