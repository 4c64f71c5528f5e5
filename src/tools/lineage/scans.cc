#include "tools/lineage/scans.h"

#include <algorithm>
#include <utility>

#include <arrow/type.h>

#include "bowstring/secrets.h"
#include "catalog/sources.h"
#include "common/collections.h"
#include "formats/option_reader.h"
#include "plan/expr_util.h"
#include "statements/copy.h"
#include "statements/lineage.h"
#include "tools/analysis/view_cache.h"

namespace bowstring::lineage {
namespace {

constexpr Influences kCopied = BitOf(Influence::kIdentity);

Dataset DatasetOfFiles(const std::vector<std::string>& paths) {
  std::string path = paths.size() == 1 ? MaskSecrets(DeclaredPath(paths[0])) : "";
  if (path.size() > 1 && path.ends_with('/')) path.pop_back();
  return {Dataset::Kind::kFile, PathsText(paths), std::move(path)};
}

}  // namespace

Scanned Scans::Resolve(const plan::Scan& scan, const std::string& name, Id view) {
  if (ViewStandIn::Of(scan) != nullptr) {
    const Id inner = Follow(scan, name);
    return {PartOf(inner, datasets_.ColumnsOf(inner), view)};
  }
  if (const auto reading = ReadingOf(scan)) return ReadFiles(scan, name, *reading, view);
  return {ReadSource({Dataset::Kind::kTable, name}, *scan.table->schema(), view)};
}

Id Scans::Resolve(const TracedInput& input, Id view) {
  const bool is_rows = input.column == TracedInput::kRows;
  arrow::FieldVector fields;
  if (!is_rows) fields = {arrow::field(input.source.column, arrow::null())};
  const ScannedPart part =
      ReadSource({Dataset::Kind::kTable, input.source.table}, arrow::Schema(fields), view);
  return is_rows ? part.rows : part.columns[0];
}

ScannedPart Scans::PartOf(Id dataset, const std::vector<Id>& columns, Id view) {
  datasets_.NoteReader(dataset, view);
  const Dataset& read = datasets_[dataset];
  return {read.rows, Map(columns, [&](Id id) { return id != kNone ? read.columns[id].node : id; })};
}

ScannedPart Scans::ReadSource(Dataset source, const arrow::Schema& schema, Id view) {
  const Id dataset = datasets_.FindOrAddSource(std::move(source), schema);
  const size_t known = datasets_.ColumnsOf(dataset).size();
  std::vector<Id> columns;
  for (const auto& field : schema.fields()) {
    // The target of a change is scanned with its row ids.
    const bool is_row_id = columns.size() == known && field->name().empty();
    columns.push_back(is_row_id ? kNone
                                : datasets_.FindOrAddColumn(dataset, *field, columns.size()));
  }
  return PartOf(dataset, columns, view);
}

Id Scans::Follow(const plan::Scan& scan, const std::string& name) {
  Id view = datasets_.Find(name);
  if (view == kNone) view = datasets_.Create({Dataset::Kind::kView, name});
  if (!datasets_.IsStale(view) && traced_[view] == scan.table) return view;
  traced_[view] = scan.table;
  const Relation& definition = ViewStandIn::Of(scan)->definition();
  PlanReader reader(this, std::nullopt, view);
  std::vector<Input> rows = reader.Trace(definition.plan);
  auto columns = Map(definition.Visible(), [&](auto& field) { return reader.InputsOf(field); });
  Redefine(view,
           *OutputSchema(definition, DuplicateOutputNames::kSuffix).ValueOr(scan.table->schema()),
           std::move(rows), std::move(columns));
  return view;
}

void Scans::Redefine(Id dataset, const arrow::Schema& schema, std::vector<Input> rows,
                     std::vector<std::vector<Input>> columns, bool is_source) {
  std::vector<Id> kept;
  for (const auto& field : schema.fields()) {
    const Id column = datasets_.FindColumn(dataset, field->name(), kept.size());
    const bool is_same =
        column != kNone && datasets_[dataset].columns[column].name == field->name();
    kept.push_back(is_same ? column : kNone);
  }
  datasets_.SetColumns(dataset, schema, kept);
  const std::vector<Id>& statements = datasets_[dataset].statements;
  const Id statement = statements.empty() ? kNone : statements[0];
  datasets_.Write({dataset, kRows, statement, std::move(rows)});
  for (size_t i = 0; i < columns.size(); ++i) {
    datasets_.Write({dataset, datasets_.ColumnsOf(dataset)[i], statement, std::move(columns[i]),
                     is_source, true});
  }
  datasets_.MarkFresh(dataset);
}

// Files that were opened before the COPY which writes them are not declared to their reader.
std::optional<DeclaredFiles::Reading> Scans::ReadingOf(const plan::Scan& scan) const {
  if (const DeclaredFiles* files = DeclaredFiles::Of(scan)) return files->reading();
  const FileSource* files = scan.source->files.get();
  if (files == nullptr) return std::nullopt;
  DeclaredFiles::Reading reading{PathsOf(*files), files->declared().is_complete,
                                 files->given_format(), GoesByPosition(files->options())};
  if (!reading.format) reading.format = OptionReader(files->options()).Format();
  for (const std::string& path : reading.paths) {
    const std::string own = DeclaredPath(path);
    if (!written_.contains(own) && !written_.contains(own + '/'))
      reading.other_paths.push_back(path);
  }
  reading.other_columns = scan.table->schema();
  return reading;
}

Scanned Scans::ReadFiles(const plan::Scan& scan, const std::string& name,
                         const DeclaredFiles::Reading& reading, Id view) {
  const arrow::Schema& schema = *scan.table->schema();
  if (view != kNone) file_readers_.push_back(view);
  Scanned parts = ReadWritten(reading, schema);
  if (scan.source->is_in_catalog()) {
    if (!parts.empty()) FollowExternal(name, schema, parts, !reading.other_paths.empty());
    return {ReadSource({Dataset::Kind::kTable, name}, schema, view)};
  }
  if (parts.empty()) return {ReadSource(DatasetOfFiles(reading.paths), schema, view)};
  if (reading.other_paths.empty()) return parts;
  ReadSource(DatasetOfFiles(reading.other_paths), *reading.other_columns, view);
  const Id others = datasets_.Find(PathsText(reading.other_paths));
  parts.push_back(PartOf(others, MatchColumns({others}, schema, reading), view));
  return parts;
}

Scanned Scans::ReadWritten(const DeclaredFiles::Reading& reading, const arrow::Schema& schema) {
  Scanned parts;
  for (const std::string& path : reading.paths) {
    for (const WrittenFile* file : FindDeclared(written_, path, reading.format))
      parts.push_back(PartOf(file->dataset, MatchColumns(*file, schema, reading), kNone));
  }
  return parts;
}

// As the readers match them: by name, or in CSV by position if the names are not in its header.
std::vector<Id> Scans::MatchColumns(const WrittenFile& file, const arrow::Schema& schema,
                                    const DeclaredFiles::Reading& reading) const {
  std::vector<Id> columns;
  for (const auto& field : schema.fields())
    columns.push_back(datasets_.FindColumn(file.dataset, NameOfColumn(*field), columns.size()));
  const bool has_all = file.has_names && std::ranges::count(columns, kNone) == 0;
  const bool is_by_name = has_all || (file.has_names && !reading.names_columns);
  if (file.format > FileFormat::kTsv || (is_by_name && !reading.is_by_position)) return columns;
  // The keys of partitions are in the folders' names.
  const auto is_key = [&](auto& name) { return ContainsIgnoreCase(file.partition_by, name); };
  std::vector<Id> stored = datasets_.ColumnsOf(file.dataset);
  std::erase_if(stored, [&](Id id) { return is_key(datasets_[file.dataset].columns[id].name); });
  size_t next = 0;
  for (int i = 0; i < schema.num_fields(); ++i) {
    if (!is_key(schema.field(i)->name()))
      columns[i] = next < stored.size() ? stored[next++] : kNone;
  }
  return columns;
}

void Scans::FollowExternal(const std::string& name, const arrow::Schema& schema,
                           const Scanned& written, bool is_source) {
  Id table = datasets_.Find(name);
  if (table == kNone) table = datasets_.Create({Dataset::Kind::kTable, name});
  if (!datasets_.IsStale(table)) return;
  std::vector<Input> rows;
  std::vector<std::vector<Input>> columns(schema.num_fields());
  for (const ScannedPart& part : written) {
    rows.push_back({part.rows, kCopied});
    for (size_t i = 0; i < columns.size(); ++i) {
      if (part.columns[i] != kNone) columns[i].push_back({part.columns[i], kCopied});
    }
  }
  Redefine(table, schema, std::move(rows), std::move(columns), is_source);
  file_readers_.push_back(table);
}

Id Scans::OpenToWrite(const BoundCopyTo& copy) {
  for (const Id reader : std::exchange(file_readers_, {})) datasets_.MarkStale(reader);
  WrittenFile& file =
      written_.try_emplace(DeclaredPath(WrittenPath(copy)), WrittenFile{kNone}).first->second;
  if (file.dataset != kNone && copy.writer.keeps_files()) return file.dataset;
  datasets_.Drop(file.dataset);
  file = {datasets_.Create(DatasetOfFiles({copy.path})), copy.writer.format(), WritesNames(copy),
          copy.writer.partition_by()};
  return file.dataset;
}

PlanReader::PlanReader(Scans* scans, std::optional<ColumnId> clause, Id view)
    : scans_(*scans),
      view_(view),
      tracer_(
          [scans](const plan::Scan& scan) { return NameSource(scans->session().catalog(), scan); },
          clause) {}

std::vector<Input> PlanReader::InputsOf(const SQLField& column) {
  return InputsOf(MakeColumn(column));
}

std::vector<Input> PlanReader::Link(const std::vector<TracedInput>& traced) {
  std::vector<Input> inputs;
  for (const TracedInput& input : traced) {
    if (input.scan == nullptr) {
      inputs.push_back({scans_.Resolve(input, view_), input.kinds});
      continue;
    }
    Scanned& parts = scanned_[input.scan];
    if (parts.empty()) parts = scans_.Resolve(*input.scan, input.source.table, view_);
    for (const ScannedPart& part : parts) {
      const Id node = input.column == TracedInput::kRows ? part.rows : part.columns[input.column];
      if (node != kNone) inputs.push_back({node, input.kinds});
    }
  }
  return inputs;
}

}  // namespace bowstring::lineage
