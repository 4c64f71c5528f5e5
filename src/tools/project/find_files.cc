#include "tools/project/find_files.h"

#include <algorithm>
#include <array>
#include <filesystem>
#include <map>
#include <set>
#include <span>

#include <fnmatch.h>
#include <re2/re2.h>

#include "common/identifier.h"
#include "io/glob_walker.h"
#include "io/paths.h"
#include "runtime/cancellation.h"

namespace bowstring {
namespace {

namespace fs = std::filesystem;

// A link that leads nowhere does, and is reported when it is read.
bool PathExists(const fs::path& path) {
  std::error_code ignored;
  return fs::exists(fs::symlink_status(path, ignored));
}

bool IsFolder(const fs::path& path) {
  std::error_code ignored;
  return fs::is_directory(path.empty() ? "." : path, ignored);
}

// Those whose names match, in order.
Result<std::vector<fs::path>> Children(const fs::path& folder, const char* pattern) {
  CheckCancelled();
  std::vector<fs::path> children;
  std::error_code failure;
  for (fs::directory_iterator entry(folder.empty() ? "." : folder, failure), end;
       !failure && entry != end; entry.increment(failure)) {
    const fs::path name = entry->path().filename();
    if (fnmatch(pattern, name.c_str(), FNM_PERIOD) == 0) children.push_back(folder / name);
  }
  if (failure) {
    return Error(ErrorCode::kIoError, "cannot list ", QuoteString(folder.string()))
        .Detail(failure.message())
        .ToStatus();
  }
  std::ranges::sort(children);
  return children;
}

bool IsDbtProject(const fs::path& folder) { return PathExists(folder / "dbt_project.yml"); }

// The file's name with each number padded to one length.
std::string NumericKey(const std::string& path) {
  constexpr size_t kLongest = 32;
  const std::string name(BaseName(path));
  std::string key;
  for (size_t at = 0; at < name.size();) {
    const size_t digits = std::min(name.find_first_not_of("0123456789", at), name.size()) - at;
    if (digits > 0) {
      key.append(kLongest - std::min(digits, kLongest), '0').append(name, at, digits);
    } else {
      // So that 1_a and V1__a come before 1.1_a, V1.1__a and V1_1__a.
      const bool joins_numbers =
          (name[at] == '.' || name[at] == '_') && name[at + 1] >= '0' && name[at + 1] <= '9';
      key += joins_numbers ? '~' : name[at];
    }
    at += std::max<size_t>(digits, 1);
  }
  return key;
}

class SqlFileFinder {
 public:
  // A name that exists as it is written is never taken for a glob.
  Status Match(const fs::path& at, std::span<const fs::path> pattern) {
    if (pattern.empty()) return PathExists(at) ? Take(at) : Status::OK();
    if (!IsFolder(at)) return Status::OK();
    const fs::path& part = pattern[0];
    if (!HasWildcard(part) || PathExists(at / part)) return Match(at / part, pattern.subspan(1));
    const bool descends = part == "**";
    if (descends && pattern.size() == 1) return Take(at);
    if (descends && !IsNew(at, pattern.size())) return Status::OK();
    if (descends) RETURN_IF_ERROR(Match(at, pattern.subspan(1)));
    ASSIGN_OR_RETURN(const std::vector<fs::path> children, Children(at, part.c_str()));
    for (const fs::path& child : children)
      RETURN_IF_ERROR(Match(child, pattern.subspan(descends ? 0 : 1)));
    return Status::OK();
  }

  Status Take(const fs::path& path) {
    if (!IsFolder(path)) {
      found.insert(path);
    } else if (IsDbtProject(path)) {
      found.insert(path / "target" / "manifest.json");
    } else if (PathExists(path / "manifest.json") && IsDbtTarget(path)) {
      found.insert(path / "manifest.json");
    } else {
      return TakeBelow(path);
    }
    return Status::OK();
  }

  std::set<std::string> found;

 private:
  // Other tools write a manifest.json too.
  static bool IsDbtTarget(const fs::path& folder) {
    return std::ranges::any_of(
        std::array{"compiled", "catalog.json", "run_results.json", "../dbt_project.yml"},
        [&](const char* sign) { return PathExists(folder / sign); });
  }

  // Links can form a loop.
  bool IsNew(const fs::path& folder, size_t parts_left) {
    std::error_code ignored;
    return seen_.emplace(fs::canonical(folder / ".", ignored), parts_left).second;
  }

  Status TakeBelow(const fs::path& folder) {
    if (!IsNew(folder, 0)) return Status::OK();
    ASSIGN_OR_RETURN(const std::vector<fs::path> children, Children(folder, "*"));
    for (const fs::path& child : children) {
      if (IsFolder(child)) {
        RETURN_IF_ERROR(IsDbtProject(child) ? Take(child) : TakeBelow(child));
      } else if (std::error_code ignored; AsciiLower(child.extension().string()) == ".sql" &&
                                          !fs::is_other(child, ignored)) {
        found.insert(child);
      }
    }
    return Status::OK();
  }

  std::set<std::pair<std::string, size_t>> seen_;
};

}  // namespace

Result<std::vector<std::string>> FindSqlFiles(const std::string& path) {
  const fs::path whole(path);
  const bool is_glob = HasWildcard(path) && !PathExists(whole);
  if (path.empty() || (!is_glob && !IsFolder(whole))) return std::vector{path};
  SqlFileFinder finder;
  const fs::path relative = whole.relative_path();
  const std::vector<fs::path> pattern(relative.begin(), relative.end());
  RETURN_IF_ERROR(is_glob ? finder.Match(whole.root_path(), pattern) : finder.Take(whole));
  if (!finder.found.empty()) return std::vector(finder.found.begin(), finder.found.end());
  return Error(ErrorCode::kFileNotFound, is_glob ? "no file matches " : "there is no .sql file in ",
               QuoteString(path))
      .ToStatus();
}

bool IsNumbered(const std::string& path) {
  static const RE2 name("(?s)[0-9].*|V[0-9][0-9._]*__.*", RE2::Latin1);
  return RE2::FullMatch(BaseName(path), name);
}

void SortNumbered(std::vector<std::string>* paths) {
  std::map<std::string, std::vector<size_t>> by_folder;
  for (size_t i = 0; i < paths->size(); ++i) {
    if (IsNumbered((*paths)[i])) by_folder[std::string(FolderOfPath((*paths)[i]))].push_back(i);
  }
  for (const auto& [folder, places] : by_folder) {
    std::multimap<std::string, std::string> sorted;
    for (const size_t place : places) sorted.emplace(NumericKey((*paths)[place]), (*paths)[place]);
    auto place = places.begin();
    for (auto& [key, path] : sorted) (*paths)[*place++] = std::move(path);
  }
}

bool IsNamedAsManifest(const std::string& path) { return AsciiLower(path).ends_with(".json"); }

}  // namespace bowstring
