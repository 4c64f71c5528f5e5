#include "io/paths.h"

#include <re2/re2.h>

#include "common/strings.h"

namespace bowstring {

bool IsUrl(std::string_view path) {
  static const RE2 url("^[A-Za-z][A-Za-z0-9+.-]*://");
  return RE2::PartialMatch(path, url);
}

std::string JoinPath(std::string_view folder, std::string_view relative) {
  return Concat(folder, folder.ends_with('/') ? "" : "/", relative);
}

}  // namespace bowstring
