#include "io/listing.h"

#include <algorithm>
#include <filesystem>
#include <map>

#include <arrow/filesystem/filesystem.h>
#include <re2/re2.h>

#include "bowstring/secrets.h"
#include "common/collections.h"
#include "common/identifier.h"
#include "io/data_files.h"
#include "io/glob_walker.h"
#include "io/paths.h"
#include "io/table_formats.h"

namespace bowstring {
namespace {

using arrow::fs::FileInfo;
using Parts = std::vector<std::string>;
// By path.
using Files = std::map<std::string, FileInfo>;

Parts PartsOf(const std::string& path) {
  Parts parts;
  for (const auto& part : std::filesystem::path(path).relative_path()) {
    if (!part.empty() && part != ".") parts.push_back(part.string());
  }
  return parts;
}

bool NamesPartition(const std::string& part) { return part.find('=') != std::string::npos; }

bool IsOfFamily(FileFormat format, const std::string& path) {
  const std::optional<FileFormat> own = DataFormatOfName(path, format);
  return own && FamilyName(*own) == FamilyName(format);
}

// The first file whose name tells of `format`, or of any if none is given. Empty if there is none.
std::string FirstNamedAs(std::optional<FileFormat> format, const Files& files) {
  for (const auto& [path, info] : files) {
    if (format ? IsOfFamily(*format, path) : DataFormatOfName(path).has_value()) return path;
  }
  return {};
}

// Leaves out a folder's notes, and other formats than the one that is `given`. `named` is the
// format that some file's name tells of. Gives a file that may or may not be data, if there is one.
std::optional<std::string> KeepData(bool is_given, std::optional<FileFormat> named, Files* files) {
  std::erase_if(*files, [&](const auto& entry) {
    return RoleOf(entry.second, named) == FileRole::kOther ||
           (is_given && named && DataFormatOfName(entry.first) && !IsOfFamily(*named, entry.first));
  });
  for (const auto& [path, info] : *files) {
    if (RoleOf(info, named) == FileRole::kUnclear) return path;
  }
  return std::nullopt;
}

// Only binary files are checked. A lake table's data is never text, so a glob may still read its
// log, or a CSV file in its folder.
Status CheckNoTableFormat(const FileInfo& root, const Files& files, TableFormatCheck* tables) {
  if (root.IsDirectory()) RETURN_IF_ERROR(tables->Check(root.path()));
  for (const auto& [path, info] : files) {
    if (!IsText(FormatOfName(path).value_or(FileFormat::kParquet)))
      RETURN_IF_ERROR(tables->Check(info.dir_name()));
  }
  return Status::OK();
}

// Those below `base`, and above them any that name a partition without a gap.
Parts FoldersOf(const std::string& file, const std::string& base) {
  Parts folders = PartsOf(file);
  folders.pop_back();
  size_t first = base.empty() ? folders.size() : PartsOf(base).size();
  while (first > 0 && NamesPartition(folders[first - 1])) --first;
  return {folders.begin() + static_cast<std::ptrdiff_t>(first), folders.end()};
}

// Nothing if the URL may be a folder or a glob instead.
Result<std::optional<InputFile>> FileAtUrl(const std::string& url, const FileAccess& access) {
  const bool is_http = IsHttpUrl(url);
  if (!is_http && (url.ends_with('/') || HasWildcard(url) || PartsOf(url).size() <= 2))
    return std::nullopt;
  Result<InputFile> file = InputFile::OfUrl(url, access);
  if (ErrnoFromStatus(file.status()) != 0) return CannotRead(url, file.status());
  if (file.ok() && (is_http || file->size() > 0)) return std::optional(*file);
  // Hadoop marks a folder with an empty file, and S3 may deny a key that does not exist.
  const ErrorCode code = Diagnostic::From(file.status()).code;
  const bool may_be_folder =
      file.ok() || code == ErrorCode::kFileNotFound || code == ErrorCode::kAccessDenied;
  if (!is_http && may_be_folder && access.Info(url + '/').ValueOr({}).IsDirectory())
    return std::nullopt;
  RETURN_IF_ERROR(file);
  return std::optional(*file);
}

std::string WithoutUser(std::string url) {
  static const RE2 user("://[^/]*@", RE2::Latin1);
  RE2::Replace(&url, user, "://");
  return url;
}

// Where a walk starts.
struct WalkStart {
  FileAccess access;
  FileInfo folder;
  Parts pattern;
};

// One listing has all that the URL may match: the keys that start as it does before its wildcards.
Result<WalkStart> ListForPattern(const std::string& url, const FileAccess& access) {
  const size_t wildcard = url.find_first_of("*?[");
  std::string prefix = HasWildcard(url) ? url.substr(0, wildcard) : JoinPath(url, "");
  // Some servers refuse a prefix that ends as a way up does.
  prefix.erase(prefix.find_last_not_of('.') + 1);
  const FileInfo folder(FolderOfPath(prefix), arrow::fs::FileType::Directory);
  const Parts pattern = PartsOf(url.substr(folder.path().size()));
  if (pattern.size() == 1 && pattern[0] != "**" && !url.ends_with('/')) {
    ASSIGN_OR_RETURN(FileAccess listed, access.WithListing(prefix, ListDepth::kChildren));
    if (!listed.Info(url).ValueOr({}).IsDirectory()) return WalkStart{listed, folder, pattern};
  }
  ASSIGN_OR_RETURN(FileAccess listed, access.WithListing(prefix, ListDepth::kAll));
  return WalkStart{std::move(listed), folder, pattern};
}

}  // namespace

Result<PathPattern> PathPattern::Make(const std::string& path, FileAccess access) {
  if (IsUrl(path)) RETURN_IF_ERROR(access.Resolve(path));
  if (access.is_confined()) RETURN_IF_ERROR(GuardRead(path, [&] { return access.Resolve(path); }));
  PathPattern pattern(std::move(access));
  pattern.written_ = path;
  ASSIGN_OR_RETURN(pattern.absolute_, AbsolutePath(path));
  ASSIGN_OR_RETURN(pattern.pipe_, InputFile::OfPipe(path, pattern.access_));
  return pattern;
}

Result<std::vector<ListedFile>> PathPattern::List(std::optional<FileFormat> format) const {
  if (pipe_) return std::vector<ListedFile>{{*pipe_}};
  if (IsUrl(absolute_)) return ListRemote(format);
  ASSIGN_OR_RETURN(const FileInfo info,
                   GuardRead(written_, [&] { return access_.Info(absolute_); }));
  if (info.IsFile())
    return std::vector<ListedFile>{{{written_, info, access_}, FoldersOf(absolute_, "")}};
  return Walk(access_, FileInfo("/", arrow::fs::FileType::Directory), PartsOf(absolute_), info,
              format);
}

Result<std::vector<ListedFile>> PathPattern::ListRemote(std::optional<FileFormat> format) const {
  ASSIGN_OR_RETURN(const std::optional<InputFile> file, FileAtUrl(absolute_, access_));
  if (file)
    return std::vector<ListedFile>{{*file, FoldersOf(WithoutUser(WithoutQuery(absolute_)), "")}};
  ASSIGN_OR_RETURN(const WalkStart start, ListForPattern(absolute_, access_));
  FileInfo info = start.folder;
  if (!start.pattern.empty()) {
    const std::string whole = JoinPath(start.folder.path(), JoinTexts(start.pattern, "/"));
    ASSIGN_OR_RETURN(info, start.access.Info(whole));
  }
  return Walk(start.access, start.folder, start.pattern, info, format);
}

Result<std::vector<ListedFile>> PathPattern::Walk(const FileAccess& access, const FileInfo& start,
                                                  const Parts& pattern, const FileInfo& info,
                                                  std::optional<FileFormat> format) const {
  GlobWalker walker(access);
  RETURN_IF_ERROR(GuardRead(written_, [&] { return walker.Match(start, pattern); }));
  RETURN_IF_ERROR(CheckNoTableFormat(info, walker.found, &walker.tables));
  // Names are as relative as the pattern was.
  const size_t added = absolute_.ends_with(written_) ? absolute_.size() - written_.size() : 0;
  std::string sample = FirstNamedAs(format, walker.found);
  if (sample.empty() && !format) sample = FirstNamedAs(FileFormat::kXlsx, walker.found);
  const std::optional<FileFormat> named = DataFormatOfName(sample, FileFormat::kXlsx);
  std::optional<std::string> unclear;
  if (info.IsDirectory()) unclear = KeepData(format.has_value(), named, &walker.found);
  for (const std::string& path : walker.underscored) {
    if (named && IsOfFamily(*named, path)) unclear = path;
  }
  if (unclear) {
    const std::string glob = std::filesystem::path(walker.base) / "**" / "[!_.]*";
    const std::string name = std::filesystem::path(sample).filename();
    const std::string ending = name.substr(StemOf(name).size());
    const bool glob_has_all = std::ranges::all_of(walker.found, [&](const auto& entry) {
      return entry.first.ends_with(ending) || RoleOf(entry.second, named) != FileRole::kData;
    });
    return Error(ErrorCode::kAmbiguousFile, "cannot tell whether ",
                 QuoteString(unclear->substr(added)), " is data, as ",
                 QuoteString(sample.substr(added)), " is")
        .Hint("rename it if so, or else ",
              glob_has_all
                  ? "leave it out with the glob " + QuoteString(glob.substr(added) + ending)
                  : "move it out of the folder")
        .ToStatus();
  }
  if (walker.found.empty()) {
    const char* problem = HasWildcard(written_) ? "no file matches " : "there is no file ";
    return Error(ErrorCode::kFileNotFound, info.IsDirectory() ? "there is no file in " : problem,
                 QuoteString(written_))
        .ToStatus();
  }
  return Map(walker.found, [&](const auto& entry) {
    return ListedFile{{entry.first.substr(added), entry.second, access},
                      FoldersOf(entry.first, walker.base)};
  });
}

const std::string& PathPattern::Path() const {
  return is_pipe() || AbsolutePath(written_).ValueOr("") == absolute_ ? written_ : absolute_;
}

std::string PathPattern::Alias() const {
  if (written_ == "-") return "stdin";
  if (IsUrl(absolute_)) return AliasOf(absolute_, false);
  const Result<FileInfo> info = access_.Info(absolute_);
  return AliasOf(absolute_, info.ok() && info->type() != arrow::fs::FileType::NotFound);
}

std::string PathPattern::AliasOf(const std::string& absolute, bool exists) {
  Parts parts =
      PartsOf(std::filesystem::path(MaskSecrets(WithoutQuery(absolute))).lexically_normal());
  while (!exists && !parts.empty() && HasWildcard(parts.back())) parts.pop_back();
  return parts.empty() ? "files" : StemOf(parts.back());
}

}  // namespace bowstring
