// In a dry run, COPY writes nothing. It declares its file, and later statements read that instead.
#pragma once

#include <functional>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include "catalog/catalog.h"
#include "io/glob_walker.h"

namespace bowstring {

// The one spelling under which a file is declared. A folder of partitions ends with a slash.
std::string DeclaredPath(const std::string& path);

// Whether reading `wanted`, which may be a glob or a folder, reads what was `written`.
bool ReadsDeclared(const std::string& wanted, const std::string& written);

// The entries that reading `path` reads, of a map by DeclaredPath. Only those that start as the
// path does are looked at. A reader of one format leaves out the files of others.
template <typename T>
std::vector<const T*> FindDeclared(const std::map<std::string, T>& files, const std::string& path,
                                   std::optional<FileFormat> format) {
  if (files.empty()) return {};
  const std::string wanted = DeclaredPath(path);
  if (const auto exact = files.find(wanted); exact != files.end()) return {&exact->second};
  if (!format && HasWildcard(wanted)) format = FormatOfName(wanted);
  const auto is_read = [&](const T& file) {
    return !format || FamilyName(*format) == FamilyName(file.format);
  };
  const size_t wildcard = wanted.find_first_of("*?[");
  const std::string start = wanted.substr(0, wildcard);
  for (size_t end = start.find('/'); end != std::string::npos; end = start.find('/', end + 1)) {
    const auto folder = files.find(start.substr(0, end + 1));
    if (folder != files.end() && is_read(folder->second)) return {&folder->second};
  }
  const std::string prefix =
      wildcard != std::string::npos || start.ends_with('/') ? start : start + '/';
  std::vector<const T*> found;
  for (auto it = files.lower_bound(prefix); it != files.end() && it->first.starts_with(prefix);
       ++it) {
    if (is_read(it->second) && ReadsDeclared(wanted, it->first)) found.push_back(&it->second);
  }
  return found;
}

// Whether the options give the files' columns other names, in their order.
bool GoesByPosition(const FileOptions& options);

// The columns of all, matched by name, as those of several files are.
std::shared_ptr<arrow::Schema> UniteColumns(const std::vector<std::shared_ptr<arrow::Schema>>& all);

// Files of which some are declared, as a table without rows.
class DeclaredFiles : public MemoryTable {
 public:
  struct Reading {
    // As the reader gives them.
    std::vector<std::string> paths;
    // Whether the reader names the columns, as COPY FROM does.
    bool names_columns = false;
    // If the reader names one.
    std::optional<FileFormat> format{};
    // See GoesByPosition.
    bool is_by_position = false;
    // Those of `paths` that stand for other files too, and the columns of those files.
    std::vector<std::string> other_paths{};
    std::shared_ptr<arrow::Schema> other_columns{};
  };

  struct Reader {
    FileAccess access;
    const HowToRead& how;
    const BindContext& context;
    // For the files that are not declared.
    std::function<Result<TablePtr>(const std::vector<std::string>& files)> open{};
  };

  // Nothing if no path stands for a declared file.
  static Result<std::optional<TableEntry>> Open(const Catalog& catalog,
                                                const std::vector<std::string>& paths,
                                                const Reader& reader);

  // Null if the scan is of no such table.
  static const DeclaredFiles* Of(const plan::Scan& scan);

  DeclaredFiles(std::shared_ptr<arrow::Schema> schema, Reading reading)
      : MemoryTable(std::move(schema)), reading_(std::move(reading)) {}

  const Reading& reading() const { return reading_; }

 private:
  Reading reading_;
};

}  // namespace bowstring
