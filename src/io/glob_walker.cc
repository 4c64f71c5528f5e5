#include "io/glob_walker.h"

#include <array>

#include <fnmatch.h>
#include <re2/re2.h>

#include "common/errno_status.h"
#include "common/strings.h"
#include "io/data_files.h"
#include "io/paths.h"
#include "runtime/cancellation.h"

namespace bowstring {
namespace {

using arrow::fs::FileInfo;

// Where Hadoop, Spark, Hive or Delta Lake keeps unfinished output or its records.
bool IsWritersFolder(const std::string& name) {
  static const RE2 known(
      "_(temporary|te?mp|task_tmp|scratch|logs|\\w*(metadata|staging|manifest)|delta_|change_data|"
      "checkpoint).*");
  return RE2::FullMatch(name, known);
}

// A pattern may be longer than any name.
Result<FileInfo> InfoOf(const FileAccess& access, const std::string& path) {
  Result<FileInfo> info = access.Info(path);
  if (ErrnoFromStatus(info.status()) != ENAMETOOLONG) return info;
  return FileInfo(path, arrow::fs::FileType::NotFound);
}

}  // namespace

bool HasWildcard(const std::string& text) { return text.find_first_of("*?[") != std::string::npos; }

Status GlobWalker::Match(const FileInfo& at, std::span<const std::string> pattern, int depth) {
  constexpr int kDeepest = 32;  // Links can form a loop.
  CheckCancelled();
  if (pattern.empty()) {
    if (at.IsFile()) found.emplace(at.path(), at);
    return at.IsDirectory() && depth == 0 ? Match(at, std::array{std::string("**")}) : Status::OK();
  }
  if (!at.IsDirectory()) return Status::OK();
  if (depth > kDeepest) return Status::Invalid("folders are nested too deeply");
  const std::string& part = pattern[0];
  // In an object store a file may have a folder's name, and a folder's name may be empty.
  const std::string path = IsUrl(at.path())
                               ? Concat(at.path(), '/', part, pattern.size() > 1 ? "/" : "")
                               : JoinPath(at.path(), part);
  ASSIGN_OR_RETURN(const FileInfo literal, InfoOf(access_, path));
  if (literal.IsFile() || literal.IsDirectory() || !HasWildcard(part))
    return Match(literal, pattern.subspan(1), depth);
  if (base.empty()) base = at.path();
  if (part == "**" && pattern.size() > 1) RETURN_IF_ERROR(Match(at, pattern.subspan(1), depth + 1));
  ASSIGN_OR_RETURN(std::vector<FileInfo> children, access_.List(at.path()));
  tables.NoteListing(at.path(), children);
  for (FileInfo& child : children)
    RETURN_IF_ERROR(MatchChild(std::move(child), pattern, depth + 1));
  return Status::OK();
}

Status GlobWalker::MatchChild(FileInfo child, std::span<const std::string> pattern, int depth) {
  const std::string& part = pattern[0];
  const std::string name = child.base_name();
  if (fnmatch(part.c_str(), name.c_str(), FNM_PERIOD) != 0 || IsOfficeLockFile(name))
    return Status::OK();
  const bool is_named_as_data = pattern.size() == 1 && DataFormatOfName(name, FileFormat::kXlsx);
  if (IsHiddenName(name) && (part == "**" || part == "*")) {
    if (is_named_as_data && !child.IsDirectory()) underscored.push_back(child.path());
    if (part == "**" && pattern.size() == 1 && child.IsDirectory() && !IsWritersFolder(name))
      return NoteHidden(child, depth);
    return Status::OK();
  }
  if (child.type() == arrow::fs::FileType::Unknown) {
    ASSIGN_OR_RETURN(child, access_.Info(child.path()));
  }
  // A link that leads nowhere is reported when it is opened.
  if (is_named_as_data && child.type() == arrow::fs::FileType::NotFound)
    found.emplace(child.path(), child);
  const bool descends = part == "**" && child.IsDirectory();
  return Match(child, pattern.subspan(descends ? 0 : 1), depth);
}

Status GlobWalker::NoteHidden(const FileInfo& folder, int depth) {
  GlobWalker inner(access_);
  RETURN_IF_ERROR(inner.Match(folder, std::array{std::string("**")}, depth));
  for (const auto& [path, info] : inner.found) underscored.push_back(path);
  return Status::OK();
}

}  // namespace bowstring
