#include "catalog/declared_files.h"

#include <filesystem>
#include <ranges>
#include <unordered_set>

#include <arrow/type.h>
#include <fnmatch.h>

#include "binder/advice/notes.h"
#include "common/collections.h"
#include "common/strings.h"
#include "formats/csv/table_start.h"
#include "formats/option_reader.h"
#include "io/data_files.h"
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
                                            std::optional<FileFormat> format,
                                            const FileAccess& access) {
  ASSIGN_OR_RETURN(const PathPattern pattern, PathPattern::Make(path, access));
  ASSIGN_OR_RETURN(const std::vector<ListedFile> listed, pattern.List(format));
  std::vector<std::string> others;
  for (const ListedFile& found : listed) {
    const std::optional<FileFormat> own = DataFormatOfName(found.file.name());
    // With no file of the format there yet, the listing has left out no other.
    if (format && own && FamilyName(*own) != FamilyName(*format)) continue;
    if (catalog.FindDeclaredFiles(found.file.name()).empty()) others.push_back(found.file.name());
  }
  return others;
}

// Empty unless the reader names all of them.
Result<arrow::FieldVector> NamedColumns(const DeclaredFiles::Reader& reader) {
  arrow::FieldVector columns = reader.how.columns;
  const FileOption given = OptionReader(reader.how.options).Take("columns").value_or(FileOption());
  for (size_t i = 0; i < given.names.size(); ++i) {
    ASSIGN_OR_RETURN(const LogicalType type, ParseColumnType(given.values[i], reader.context));
    columns.push_back(arrow::field(given.names[i], type.ToArrow()));
  }
  return columns;
}

// The keys of the `key=value` folders that it is in. Their types depend on all of the values.
arrow::FieldVector FolderKeys(const DeclaredFile& file) {
  arrow::FieldVector keys;
  const std::string folder = FolderOfPath(file.path);
  for (const std::string_view part : std::views::reverse(SplitText(folder, '/'))) {
    const size_t equals = part.find('=');
    if (equals == std::string_view::npos) break;
    keys.insert(keys.begin(), arrow::field(std::string(part.substr(0, equals)), arrow::null()));
  }
  return keys;
}

// Fails as the format's reader would, given these columns.
Status CheckNamedColumns(const std::vector<DeclaredFile>& files, const arrow::FieldVector& columns,
                         const DeclaredFiles::Reader& reader) {
  const DeclaredFile& first = files[0];
  const auto found = UniteColumns(Map(files, std::mem_fn(&DeclaredFile::schema)));
  if (!found->GetAllFieldIndices(std::string(kUnknownColumns)).empty() ||
      !FolderKeys(first).empty())
    return Status::OK();
  if (first.format <= FileFormat::kTsv && files.size() == 1 && !first.path.ends_with('/')) {
    std::vector<std::string> header = found->field_names();
    if (!first.has_names) header = std::vector<std::string>(header.size());
    NameUnnamedColumns(&header);
    OptionReader given(reader.how.options);
    const TableOptions options(&given);
    return ApplyNames({BaseName(first.path), {}, reader.access}, {columns, true}, options,
                      first.has_names, &header);
  }
  if (IsText(first.format) || first.format == FileFormat::kXlsx) return Status::OK();
  const std::vector<std::string> names = found->field_names();
  for (const auto& column : columns) {
    if (ContainsIgnoreCase(names, column->name())) continue;
    return Error(ErrorCode::kUnknownColumn, QuoteString(BaseName(first.path)),
                 " would have no column ", Quoted(column->name()))
        .Detail("it would have ", JoinTexts(names))
        .ToStatus();
  }
  return Status::OK();
}

// Those that a reader with these options would find.
std::shared_ptr<arrow::Schema> ColumnsOf(const DeclaredFile& file, const FileOptions& given) {
  OptionReader options(given);
  const TableOptions table(&options);
  // Without a header, a reader makes up the names.
  if (!file.has_names || table.header == false) return UnknownColumns();
  arrow::FieldVector columns = file.schema->fields();
  for (size_t i = 0; i < std::min(table.names.size(), columns.size()); ++i)
    columns[i] = columns[i]->WithName(table.names[i]);
  if (options.Flag("hive_partitioning") != false) {
    for (const auto& key : FolderKeys(file)) {
      if (!ContainsIgnoreCase(file.schema->field_names(), key->name())) columns.push_back(key);
    }
  }
  if (options.Flag("filename") == true) columns.push_back(arrow::field("filename", arrow::utf8()));
  return arrow::schema(std::move(columns), file.schema->metadata());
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

bool GoesByPosition(const FileOptions& options) {
  OptionReader reader(options);
  return !TableOptions(&reader).names.empty();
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

void Catalog::DeclareFile(DeclaredFile file) {
  const std::scoped_lock lock(mutex_);
  file.path = DeclaredPath(file.path);
  DeclaredFile& entry = declared_files_[file.path];
  entry = std::move(file);
}

std::vector<DeclaredFile> Catalog::FindDeclaredFiles(const std::string& path,
                                                     std::optional<FileFormat> format) const {
  const std::scoped_lock lock(mutex_);
  return Map(FindDeclared(declared_files_, path, format), [](const auto* file) { return *file; });
}

Result<std::optional<TableEntry>> DeclaredFiles::Open(const Catalog& catalog,
                                                      const std::vector<std::string>& paths,
                                                      const Reader& reader) {
  const FileOptions& options = reader.how.options;
  // An earlier version of a table is as it was.
  if (options.contains("version") || options.contains("timestamp")) return std::nullopt;
  const auto format = reader.how.format ? reader.how.format : OptionReader(options).Format();
  const auto found = Map(paths, [&](auto& own) { return catalog.FindDeclaredFiles(own, format); });
  if (std::ranges::all_of(found, &std::vector<DeclaredFile>::empty)) return std::nullopt;
  ASSIGN_OR_RETURN(const arrow::FieldVector columns, NamedColumns(reader));
  Reading reading{paths, !columns.empty(), format, GoesByPosition(options)};
  std::vector<DeclaredFile> declared;
  std::vector<std::string> other_files;
  for (size_t i = 0; i < paths.size(); ++i) {
    if (!std::ranges::all_of(found[i], [](auto& file) { return file.schema != nullptr; })) {
      return Error(ErrorCode::kFileNotFound, QuoteString(paths[i]), " would be gone").ToStatus();
    }
    Extend(&declared, found[i]);
    // A name with a format's extension is one file, so there is nothing to list.
    if (!found[i].empty() && !HasWildcard(paths[i]) && FormatOfName(paths[i])) continue;
    const auto others = OtherFiles(catalog, paths[i], format, reader.access);
    // A path that stands for a declared file need not stand for any other.
    if (found[i].empty()) RETURN_IF_ERROR(others);
    if (!others.ok() || others->empty()) continue;
    reading.other_paths.push_back(paths[i]);
    Extend(&other_files, *others);
  }
  auto schemas = Map(declared, [&](auto& file) { return ColumnsOf(file, options); });
  if (reading.names_columns) {
    if (other_files.empty()) RETURN_IF_ERROR(CheckNamedColumns(declared, columns, reader));
    reading.other_columns = arrow::schema(columns);
    schemas = {reading.other_columns};
  } else if (!other_files.empty()) {
    ASSIGN_OR_RETURN(const TablePtr others, reader.open(other_files));
    reading.other_columns = others->schema();
    schemas.insert(found[0].empty() ? schemas.begin() : schemas.end(), others->schema());
  }
  const std::string first = DeclaredPath(paths[0]);
  const Qualifier name{
      .table = PathPattern::AliasOf(first, !found[0].empty() && found[0][0].path == first)};
  const std::shared_ptr<MemoryTable> table =
      std::make_shared<DeclaredFiles>(UniteColumns(schemas), std::move(reading));
  return std::optional(TableEntry{name, table});
}

const DeclaredFiles* DeclaredFiles::Of(const plan::Scan& scan) {
  return dynamic_cast<const DeclaredFiles*>(scan.table.get());
}

}  // namespace bowstring
