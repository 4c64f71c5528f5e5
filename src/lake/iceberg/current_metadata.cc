// Writers commit in one of two ways, which the names of their metadata files tell apart.
//
//   v7.metadata.json            Renaming the file to this is the commit, so the highest number is
//                               current. version-hint.text is written afterwards, and may lag.
//                               Snowflake's numbers are times in nanoseconds.
//   00007-<uuid>.metadata.json  The file is written first, and a catalog then accepts it or not. A
//                               loser of a race leaves a rival with the same number, and a dropped
//                               table leaves all of its files beside those of the next one.
#include "lake/iceberg/current_metadata.h"

#include <algorithm>
#include <set>

#include <arrow/filesystem/filesystem.h>
#include <re2/re2.h>

#include "common/identifier.h"
#include "io/input_file.h"
#include "io/paths.h"
#include "lake/iceberg/file_locator.h"
#include "runtime/cancellation.h"

namespace bowstring::iceberg {
namespace {

constexpr auto kMetadataSuffixes =
    std::to_array({".metadata.json", ".gz.metadata.json", ".metadata.json.gz"});

struct MetadataName {
  uint64_t version = 0;
  std::string name;
  bool is_of_catalog = false;

  auto operator<=>(const MetadataName&) const = default;
};

std::optional<MetadataName> ParseMetadataName(const std::string& name) {
  static const RE2 renamed(R"(v(\d{1,19})(?:\.gz)?\.metadata\.json(?:\.gz)?)");
  // What is written before a rename is named by just a UUID, whose first part may be all digits.
  static const RE2 unfinished(R"([[:xdigit:]]{8}(?:-[[:xdigit:]]{4}){3}-[[:xdigit:]]{12}\..*)");
  static const RE2 of_catalog(R"(v?(\d{1,19})(?:-.*|\.gz)?\.metadata\.json(?:\.gz)?)");
  MetadataName parsed{.name = name};
  if (RE2::FullMatch(name, renamed, &parsed.version)) return parsed;
  parsed.is_of_catalog = true;
  if (!RE2::FullMatch(name, unfinished) && RE2::FullMatch(name, of_catalog, &parsed.version))
    return parsed;
  return std::nullopt;
}

class MetadataFolder {
 public:
  MetadataFolder(const std::string& table, const FileAccess& access)
      : table_(table), folder_(JoinPath(table, "metadata")), access_(access) {}

  Result<TableMetadata> ReadCurrent() {
    const Status listed = List();
    if (!files_.empty()) return ReadNewest();
    const ErrorCode code = Diagnostic::From(listed).code;
    if (!listed.ok() && code != ErrorCode::kFileNotFound && !IsHttpUrl(folder_)) return listed;
    // A web server lists no folders.
    ASSIGN_OR_RETURN(const std::optional<std::string> hinted, FollowHint());
    if (hinted) return Read(*hinted);
    return Error(ErrorCode::kFileNotFound, "there is no Iceberg table at ", QuoteString(table_))
        .Detail(IsHttpUrl(folder_) ? "no version-hint.text names a metadata file in "
                                   : "there is no metadata file in ",
                QuoteString(folder_))
        .Hint("give the table's own folder, or one of its .metadata.json files")
        .ToStatus();
  }

 private:
  Result<TableMetadata> Read(const std::string& name) const {
    return ReadMetadata(JoinPath(folder_, name), access_);
  }

  Status List() {
    ASSIGN_OR_RETURN(const auto listed, GuardRead(folder_, [&] { return access_.List(folder_); }));
    for (const arrow::fs::FileInfo& file : listed) {
      has_hint_ |= file.base_name() == kHintName;
      if (auto name = ParseMetadataName(file.base_name())) files_.push_back(std::move(*name));
    }
    std::ranges::sort(files_);
    return Status::OK();
  }

  // A version number, or a file's name with or without its suffix. Empty if there is none.
  Result<std::string> ReadHint() const {
    ASSIGN_OR_RETURN(const auto text, ReadWholeFile(JoinPath(folder_, kHintName), access_));
    static const RE2 word(R"(([\w.-]{1,200})\s*$)");
    std::string hint;
    if (text) RE2::PartialMatch(*text, word, &hint);
    return hint;
  }

  Result<std::optional<std::string>> FindWithAnySuffix(const std::string& stem) const {
    for (const char* suffix : kMetadataSuffixes) {
      const std::string path = JoinPath(folder_, stem + suffix);
      ASSIGN_OR_RETURN(const auto info, GuardRead(path, [&] { return access_.Info(path); }));
      if (info.IsFile()) return stem + suffix;
    }
    return std::nullopt;
  }

  Result<std::optional<std::string>> FollowHint() const {
    ASSIGN_OR_RETURN(const std::string hint, ReadHint());
    if (hint.empty()) return std::nullopt;
    uint64_t version = 0;
    if (!RE2::FullMatch(hint, R"(v?(\d{1,19})(?:\..*)?)", &version))
      return ParseMetadataName(hint) ? std::optional(hint) : FindWithAnySuffix(hint);
    for (std::optional<std::string> newest;; ++version) {
      CheckCancelled();
      ASSIGN_OR_RETURN(std::optional<std::string> next, FindWithAnySuffix(Concat('v', version)));
      if (!next) return newest;
      newest = std::move(next);
    }
  }

  Result<TableMetadata> ReadNewest() const {
    const MetadataName* newest = &files_.back();
    if (newest->is_of_catalog && has_hint_) {
      ASSIGN_OR_RETURN(const std::string hint, ReadHint());
      const auto named = std::ranges::find_if(files_, [&](const MetadataName& file) {
        return !hint.empty() && (file.name == hint || file.name.starts_with(hint + "."));
      });
      if (named != files_.end() && named->version == newest->version) return Read(named->name);
      if (named != files_.end())
        return Ambiguous(*named, *newest, Concat(kHintName, " names the older one"));
    }
    for (const MetadataName& file : files_) {
      if (file.is_of_catalog != newest->is_of_catalog)
        return Ambiguous(file, *newest, "only one of them was committed through a catalog");
      if (file.version == newest->version && &file != newest)
        return Ambiguous(file, *newest, "they have the same version number");
    }
    ASSIGN_OR_RETURN(TableMetadata table, Read(newest->name));
    if (newest->is_of_catalog) RETURN_IF_ERROR(CheckNoOtherTable(table));
    return table;
  }

  // Each table counts from 0, so another one shows among the lowest numbers.
  Status CheckNoOtherTable(const TableMetadata& newest) const {
    std::set<std::string> own = {BaseName(newest.path)};
    for (const std::string& path : newest.previous_files) own.insert(BaseName(path));
    for (const MetadataName& file : files_) {
      if (file.version != files_.front().version) break;
      if (own.contains(file.name)) continue;
      const Result<TableMetadata> other = Read(file.name);
      // A writer may just have removed it.
      if (Diagnostic::From(other.status()).code == ErrorCode::kFileNotFound) continue;
      RETURN_IF_ERROR(other);
      // Version 1 may have gained its UUID later.
      if (!other->uuid.empty() && other->uuid != newest.uuid)
        return Ambiguous(file, files_.back(), "they belong to two tables");
    }
    return Status::OK();
  }

  Status Ambiguous(const MetadataName& a, const MetadataName& b, const std::string& why) const {
    return Error(ErrorCode::kAmbiguousFile, "cannot tell which metadata file of ",
                 QuoteString(table_), " is current")
        .Detail("it has ", a.name, " and ", b.name, ", and ", why)
        .Hint("give read_iceberg the metadata file that the table's catalog names")
        .ToStatus();
  }

  static constexpr const char* kHintName = "version-hint.text";

  const std::string& table_;
  std::string folder_;
  const FileAccess& access_;
  // By version.
  std::vector<MetadataName> files_;
  bool has_hint_ = false;
};

}  // namespace

Result<TableMetadata> ReadCurrentMetadata(const std::string& location, const FileAccess& access) {
  const auto ends_with = [&](const char* end) { return WithoutQuery(location).ends_with(end); };
  const bool is_file = std::ranges::any_of(kMetadataSuffixes, ends_with) ||
                       (!IsUrl(location) && access.Info(location).ValueOr({}).IsFile());
  return is_file ? ReadMetadata(location, access) : MetadataFolder(location, access).ReadCurrent();
}

}  // namespace bowstring::iceberg
