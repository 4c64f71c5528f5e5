#include "catalog/declared_files.h"

#include <filesystem>
#include <unordered_set>

#include <arrow/type.h>
#include <fnmatch.h>

#include "common/collections.h"
#include "common/strings.h"
#include "io/glob_walker.h"
#include "io/paths.h"

namespace bowstring {
namespace {

using PathParts = std::span<const std::string_view>;

// As GlobWalker matches. The last part of a folder of partitions is empty.
bool MatchesGlob(PathParts pattern, PathParts path) {
  // For each length, whether the pattern so far matches that many of the path's parts.
  std::vector<bool> matched(path.size() + 1);
  matched[0] = true;
  for (const std::string_view part : pattern) {
    std::vector<bool> next(path.size() + 1);
    for (size_t i = 0; i < path.size(); ++i) {
      if (part == "**" && (matched[i] || next[i])) next[i] = next[i + 1] = true;
      if (!matched[i]) continue;
      // Whatever is left of the pattern leads to its files.
      if (i > 0 && i + 1 == path.size() && path[i].empty()) return true;
      const std::string name(path[i]);
      if (part == name || fnmatch(std::string(part).c_str(), name.c_str(), FNM_PERIOD) == 0)
        next[i + 1] = true;
    }
    matched = std::move(next);
  }
  return matched.back();
}

// The files that `path` stands for, but for the declared ones.
Result<std::vector<std::string>> OtherFiles(const Catalog& catalog, const std::string& path,
                                            const FileAccess& access) {
  ASSIGN_OR_RETURN(const PathPattern pattern, PathPattern::Make(path, access));
  ASSIGN_OR_RETURN(const std::vector<ListedFile> listed, pattern.List(std::nullopt));
  std::vector<std::string> others;
  for (const ListedFile& found : listed) {
    if (!catalog.FindDeclaredFile(found.file.name())) others.push_back(found.file.name());
  }
  return others;
}

}  // namespace

std::string DeclaredPath(const std::string& path) {
  if (IsUrl(path)) return path;
  return std::filesystem::path(AbsolutePath(path).ValueOr(path)).lexically_normal().string();
}

bool ReadsDeclared(const std::string& wanted, const std::string& written) {
  if (HasWildcard(wanted)) return MatchesGlob(SplitText(wanted, '/'), SplitText(written, '/'));
  return written.starts_with(wanted.ends_with('/') ? wanted : wanted + '/');
}

std::shared_ptr<arrow::Schema> UniteColumns(
    const std::vector<std::shared_ptr<arrow::Schema>>& all) {
  if (all.size() == 1) return all[0];
  arrow::FieldVector fields;
  std::unordered_set<std::string> known;
  for (const auto& schema : all) {
    for (const auto& field : schema->fields()) {
      if (!known.contains(FoldCase(field->name()))) fields.push_back(field);
    }
    for (const auto& field : schema->fields()) known.insert(FoldCase(field->name()));
  }
  return arrow::schema(std::move(fields));
}

void Catalog::DeclareFile(const std::string& path, std::shared_ptr<arrow::Schema> schema) {
  const std::scoped_lock lock(mutex_);
  declared_files_[DeclaredPath(path)] = std::make_shared<MemoryTable>(std::move(schema));
}

std::optional<TableEntry> Catalog::FindDeclaredFile(const std::string& path) const {
  const std::scoped_lock lock(mutex_);
  const auto found = FindDeclared(declared_files_, path);
  if (found.empty()) return std::nullopt;
  const std::string wanted = DeclaredPath(path);
  const auto schemas = Map(found, [](const auto* table) { return (*table)->schema(); });
  return TableEntry{{.table = PathPattern::AliasOf(wanted, declared_files_.contains(wanted))},
                    std::make_shared<MemoryTable>(UniteColumns(schemas))};
}

Result<std::optional<TableEntry>> DeclaredFiles::Open(const Catalog& catalog,
                                                      const std::vector<std::string>& paths,
                                                      const Reader& reader) {
  const auto entries = Map(paths, [&](const auto& path) { return catalog.FindDeclaredFile(path); });
  if (std::ranges::none_of(entries, &std::optional<TableEntry>::has_value)) return std::nullopt;
  Reading reading{paths, !reader.columns.empty()};
  std::vector<std::shared_ptr<arrow::Schema>> schemas;
  std::vector<std::string> other_files;
  for (size_t i = 0; i < paths.size(); ++i) {
    if (entries[i]) schemas.push_back(entries[i]->writable()->schema());
    // A name with a format's extension is one file, so there is nothing to list.
    if (entries[i] && !HasWildcard(paths[i]) && FormatOfName(paths[i])) continue;
    const auto others = OtherFiles(catalog, paths[i], reader.access);
    // A path that stands for a declared file need not stand for any other.
    if (!entries[i]) RETURN_IF_ERROR(others);
    if (!others.ok() || others->empty()) continue;
    reading.other_paths.push_back(paths[i]);
    Extend(&other_files, *others);
  }
  if (reading.names_columns) {
    reading.other_columns = arrow::schema(reader.columns);
    schemas = {reading.other_columns};
  } else if (!other_files.empty()) {
    ASSIGN_OR_RETURN(const TablePtr others, reader.open(other_files));
    reading.other_columns = others->schema();
    schemas.insert(entries[0] ? schemas.end() : schemas.begin(), others->schema());
  }
  const Qualifier name =
      entries[0] ? entries[0]->name
                 : Qualifier{.table = PathPattern::AliasOf(DeclaredPath(paths[0]), false)};
  const std::shared_ptr<MemoryTable> table =
      std::make_shared<DeclaredFiles>(UniteColumns(schemas), std::move(reading));
  return std::optional(TableEntry{name, table});
}

const DeclaredFiles* DeclaredFiles::Of(const plan::Scan& scan) {
  return dynamic_cast<const DeclaredFiles*>(scan.table.get());
}

}  // namespace bowstring
