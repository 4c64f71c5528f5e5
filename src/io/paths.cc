#include "io/paths.h"

#include <re2/re2.h>

#include "common/strings.h"

namespace bowstring {

bool IsUrl(std::string_view path) {
  static const RE2 url("^[A-Za-z][A-Za-z0-9+.-]*://");
  return RE2::PartialMatch(path, url);
}

bool IsHttpUrl(std::string_view path) {
  return AsciiEqualsIgnoreCase(path.substr(0, 7), "http://") ||
         AsciiEqualsIgnoreCase(path.substr(0, 8), "https://");
}

std::string WithoutQuery(std::string_view path) {
  return std::string(IsHttpUrl(path) ? path.substr(0, path.find_first_of("?#")) : path);
}

std::string BaseName(std::string_view path) {
  return std::string(path.substr(path.rfind('/') + 1));
}

std::string FolderOfPath(std::string_view path) {
  return std::string(path.substr(0, path.rfind('/')));
}

std::string JoinPath(std::string_view folder, std::string_view relative) {
  return Concat(folder, folder.ends_with('/') ? "" : "/", relative);
}

}  // namespace bowstring
