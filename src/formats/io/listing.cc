#include "formats/io/listing.h"

#include <algorithm>
#include <filesystem>
#include <map>
#include <span>

#include <arrow/filesystem/filesystem.h>
#include <fnmatch.h>

#include "common/collections.h"
#include "common/identifier.h"
#include "common/stop_point.h"

namespace bowstring {
namespace {

using arrow::fs::FileInfo;
using Parts = std::vector<std::string>;

Parts PartsOf(const std::string& path) {
  Parts parts;
  for (const auto& part : std::filesystem::path(path).relative_path()) {
    if (!part.empty() && part != ".") parts.push_back(part.string());
  }
  return parts;
}

bool HasWildcard(const std::string& part) { return part.find_first_of("*?[") != std::string::npos; }
bool NamesPartition(const std::string& part) { return part.find('=') != std::string::npos; }

// Such as _SUCCESS, and our own unfinished output.
bool IsHidden(const std::string& name) {
  return name.starts_with('.') || (name.starts_with('_') && !NamesPartition(name));
}

// A pattern may be longer than any name.
Result<FileInfo> InfoOf(const FileAccess& access, const std::string& path) {
  Result<FileInfo> info = access.Info(path);
  if (arrow::internal::ErrnoFromStatus(info.status()) != ENAMETOOLONG) return info;
  return FileInfo(path, arrow::fs::FileType::NotFound);
}

class Walker {
 public:
  explicit Walker(const FileAccess& access) : access_(access) {}

  // A name that exists as it is written is never taken for a pattern.
  Status Match(const FileInfo& at, std::span<const std::string> pattern, int depth = 0) {
    constexpr int kDeepest = 32;  // Links can form a loop.
    StopPoint();
    if (pattern.empty()) {
      if (at.IsFile()) found.emplace(at.path(), at);
      return at.IsDirectory() && depth == 0 ? Match(at, Parts{"**"}) : Status::OK();
    }
    if (!at.IsDirectory()) return Status::OK();
    if (depth > kDeepest) return Status::Invalid("folders are nested too deeply");
    const std::string& part = pattern[0];
    ASSIGN_OR_RETURN(const FileInfo literal,
                     InfoOf(access_, std::filesystem::path(at.path()) / part));
    if (literal.IsFile() || literal.IsDirectory() || !HasWildcard(part))
      return Match(literal, pattern.subspan(1), depth);
    if (base.empty()) base = at.path();
    if (part == "**" && pattern.size() > 1)
      RETURN_IF_ERROR(Match(at, pattern.subspan(1), depth + 1));
    ASSIGN_OR_RETURN(std::vector<FileInfo> children, access_.List(at.path()));
    for (FileInfo& child : children) {
      const std::string name = child.base_name();
      if (fnmatch(part.c_str(), name.c_str(), FNM_PERIOD) != 0) continue;
      if (IsHidden(name) && (part == "**" || part == "*")) continue;
      if (child.type() == arrow::fs::FileType::Unknown) {
        ASSIGN_OR_RETURN(child, access_.Info(child.path()));
      }
      const bool descends = part == "**" && child.IsDirectory();
      RETURN_IF_ERROR(Match(child, pattern.subspan(descends ? 0 : 1), depth + 1));
    }
    return Status::OK();
  }

  std::map<std::string, FileInfo> found;
  // The first folder that had to be listed.
  std::string base;

 private:
  const FileAccess& access_;
};

// Leaves out notes and files of other formats, but nothing that may be data of this one.
void DropOtherFiles(std::optional<FileFormat> format, std::map<std::string, FileInfo>* files) {
  const auto is_data = [&](const auto& entry) {
    const std::optional<FileFormat> own = FormatOfName(entry.first);
    return own && !entry.first.ends_with(".txt") &&
           (!format || FamilyName(*own) == FamilyName(*format));
  };
  if (std::ranges::none_of(*files, is_data)) return;
  std::erase_if(*files, [&](const auto& entry) {
    const std::filesystem::path name = entry.second.base_name();
    // Such as part-0001 and a.csv.bz2, but not README.
    const bool is_bare = !name.has_extension() && FoldCase(name.string()) == name.string();
    const bool is_packed =
        name.extension() == ".bz2" || name.extension() == ".xz" || name.extension() == ".lz4";
    return !is_data(entry) && !is_bare && !is_packed;
  });
}

// Those below `base`, and above them any that name a partition without a gap.
Parts FoldersOf(const std::string& file, const std::string& base) {
  Parts folders = PartsOf(file);
  folders.pop_back();
  size_t first = base.empty() ? folders.size() : PartsOf(base).size();
  while (first > 0 && NamesPartition(folders[first - 1])) --first;
  return {folders.begin() + static_cast<std::ptrdiff_t>(first), folders.end()};
}

}  // namespace

Result<PathPattern> PathPattern::Make(const std::string& path, FileAccess access) {
  if (access.is_confined()) RETURN_IF_ERROR(Blaming(path, [&] { return access.Resolve(path); }));
  PathPattern pattern(std::move(access));
  pattern.written_ = path;
  ASSIGN_OR_RETURN(pattern.absolute_, AbsolutePath(path));
  ASSIGN_OR_RETURN(pattern.pipe_, InputFile::OfPipe(path, pattern.access_));
  return pattern;
}

Result<std::vector<ListedFile>> PathPattern::List(std::optional<FileFormat> format) const {
  if (pipe_) return std::vector<ListedFile>{{*pipe_}};
  ASSIGN_OR_RETURN(const FileInfo info, Blaming(written_, [&] { return access_.Info(absolute_); }));
  if (info.IsFile())
    return std::vector<ListedFile>{{{written_, info, access_}, FoldersOf(absolute_, "")}};
  Walker walker(access_);
  RETURN_IF_ERROR(Blaming(written_, [&] {
    return walker.Match(FileInfo("/", arrow::fs::FileType::Directory), PartsOf(absolute_));
  }));
  if (info.IsDirectory()) DropOtherFiles(format, &walker.found);
  if (walker.found.empty()) {
    const char* problem = HasWildcard(written_) ? "no file matches " : "there is no file ";
    return Error(ErrorCode::kFileNotFound, info.IsDirectory() ? "there is no file in " : problem,
                 QuoteString(written_))
        .ToStatus();
  }
  // Names are as relative as the pattern was.
  const size_t added = absolute_.ends_with(written_) ? absolute_.size() - written_.size() : 0;
  return Map(walker.found, [&](const auto& entry) {
    return ListedFile{{entry.first.substr(added), entry.second, access_},
                      FoldersOf(entry.first, walker.base)};
  });
}

const std::string& PathPattern::Path() const {
  return is_pipe() || AbsolutePath(written_).ValueOr("") == absolute_ ? written_ : absolute_;
}

std::string PathPattern::Alias() const {
  if (written_ == "-") return "stdin";
  const Result<FileInfo> info = access_.Info(absolute_);
  return AliasOf(absolute_, info.ok() && info->type() != arrow::fs::FileType::NotFound);
}

std::string PathPattern::AliasOf(const std::string& absolute, bool exists) {
  Parts parts = PartsOf(std::filesystem::path(absolute).lexically_normal());
  while (!exists && !parts.empty() && HasWildcard(parts.back())) parts.pop_back();
  return parts.empty() ? "files" : StemOf(parts.back());
}

}  // namespace bowstring
