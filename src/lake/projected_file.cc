#include "lake/projected_file.h"

#include <charconv>

#include <arrow/util/key_value_metadata.h>

#include "common/collections.h"
#include "common/identifier.h"
#include "formats/readers.h"
#include "tables/widening.h"
#include "types/arrow_type.h"
#include "vector/compact.h"
#include "vector/take.h"

namespace bowstring {
namespace {

// Where a file has one of the table's fields.
struct FieldMapping {
  // The position among the file's fields at this depth, or -1 if it has none.
  int source = -1;
  LogicalType from{};
  LogicalType to{};
  // One for each field of `to`.
  std::vector<FieldMapping> children{};
  // Whether the file's values are the table's as they are.
  bool is_identity = false;
};

std::optional<int> FieldIdOf(const arrow::Field& field) {
  if (!field.HasMetadata()) return std::nullopt;
  const std::string text = field.metadata()->Get("PARQUET:field_id").ValueOr("");
  int id = -1;
  std::from_chars(text.data(), text.data() + text.size(), id);
  return id >= 0 ? std::optional(id) : std::nullopt;
}

// The promotions that the formats allow, and the other ways in which writers store one type.
bool IsPromotion(const LogicalType& from, const LogicalType& to) {
  using enum TypeId;
  const auto is_bytes = [](const LogicalType& type) {
    return IsTextual(type) || type.id() == kBlob || type.id() == kUuid;
  };
  if (IsNull(from) || (from.id() == to.id() && from.num_fields() == 0)) return true;
  if (IsNumeric(to)) return IsExactNumber(from) || (IsFloating(from) && IsFloating(to));
  return (is_bytes(from) && is_bytes(to)) || (from.id() == kDate && IsTimestamp(to));
}

class FieldMatcher {
 public:
  FieldMatcher(const std::string& file, const arrow::FieldVector& stored)
      : file_(file), stored_(stored) {
    for (int i = 0; i < std::ssize(stored); ++i) {
      if (const std::optional<int> id = FieldIdOf(*stored[i])) by_id_.emplace(*id, i);
      by_name_.emplace(stored[i]->name(), i);
      const auto [folded, is_new] = by_folded_name_.emplace(FoldCase(stored[i]->name()), i);
      if (!is_new) folded->second = -1;
    }
  }

  Result<FieldMapping> Match(const LakeField& field) const {
    if (field.id && !by_id_.empty()) {
      const auto found = by_id_.find(*field.id);
      return MapTo(field, found != by_id_.end() ? found->second : -1);
    }
    for (const std::string& name : field.stored_names) {
      if (const auto found = by_name_.find(name); found != by_name_.end())
        return MapTo(field, found->second);
    }
    // Only a format without ids ignores the case of names.
    for (const std::string& name : field.stored_names) {
      const auto found = by_folded_name_.find(FoldCase(name));
      if (!field.id && found != by_folded_name_.end()) return MapTo(field, found->second);
    }
    return MapTo(field, -1);
  }

  bool has_ids() const { return !by_id_.empty(); }

 private:
  // The elements of a list and the two parts of a map's entries are known by their positions.
  Result<FieldMapping> MapTo(const LakeField& field, int source, bool is_entry = false) const {
    if (source < 0 && field.is_nullable) return FieldMapping{.to = field.type};
    if (source < 0) {
      return Error(ErrorCode::kInvalidFile, QuoteString(file_), " lacks ", Quoted(field.name),
                   ", which its table requires")
          .ToStatus();
    }
    ArrowType type = stored_[source]->type();
    FieldMapping mapping{source, LogicalType::Of(type), field.type};
    mapping.is_identity = mapping.from == mapping.to;
    if (field.children.empty() || mapping.from.id() != mapping.to.id()) {
      if (IsPromotion(mapping.from, mapping.to)) return mapping;
      return Error(ErrorCode::kInvalidFile, Quoted(field.name), " is ", mapping.to.name(),
                   " in the table, but ", mapping.from.name(), " in ", QuoteString(file_))
          .ToStatus();
    }
    while (ArrowType storage = WrappedType(*type)) type = std::move(storage);
    const FieldMatcher inner(file_, type->fields());
    const bool is_by_position = is_entry || field.type.id() != TypeId::kStruct;
    for (int i = 0; i < std::ssize(field.children); ++i) {
      ASSIGN_OR_RETURN(FieldMapping child,
                       is_by_position
                           ? inner.MapTo(field.children[i], i, field.type.id() == TypeId::kMap)
                           : inner.Match(field.children[i]));
      mapping.is_identity &= child.is_identity && child.source == i;
      mapping.children.push_back(std::move(child));
    }
    return mapping;
  }

  const std::string& file_;
  const arrow::FieldVector& stored_;
  std::unordered_map<int, int> by_id_;
  std::unordered_map<std::string, int> by_name_;
  // -1 where several names differ only in case.
  std::unordered_map<std::string, int> by_folded_name_;
};

Result<Vector> Project(const Vector& values, const FieldMapping& mapping) {
  if (mapping.is_identity) return Vector(values);
  if (IsNull(mapping.from)) return Vector::Nulls(mapping.to, values.size());
  if (mapping.children.empty()) {
    // A file's timestamps are in UTC whether or not it says so.
    if (IsTimestamp(mapping.from) && IsTimestamp(mapping.to)) {
      return Widen(values, LogicalType::Timestamp(mapping.from.unit()),
                   LogicalType::Timestamp(mapping.to.unit()), Inexact::kRefuse, {});
    }
    return Widen(values, mapping.from, mapping.to, Inexact::kRefuse, {});
  }
  const Vector flat = Flatten(values);
  if (mapping.to.id() != TypeId::kStruct) {
    const Vector lists = WithoutUnusedElements(flat);
    ASSIGN_OR_RETURN(const Vector elements, Project(lists.children()[0], mapping.children[0]));
    return Vector::List(lists, Flatten(elements));
  }
  ASSIGN_OR_RETURN(auto fields,
                   TryMap(mapping.children, [&](const FieldMapping& child) -> Result<Vector> {
                     if (child.source < 0) return Vector::Nulls(child.to, flat.size());
                     return Project(FieldOf(flat, child.source), child);
                   }));
  Vector structs = Vector::Struct(std::move(fields), flat.size());
  structs.AddNullsOf(flat);
  return structs;
}

UsedParts UsedInFile(const UsedParts& used, const FieldMapping& mapping) {
  if (used.is_whole || mapping.is_identity) return used;
  if (mapping.children.empty()) return {};
  UsedParts stored = UsedParts::Shape();
  for (const UsedParts& part : used.parts) {
    const FieldMapping& child = mapping.children[part.position];
    if (child.source >= 0) stored.Add(UsedParts::Only(child.source, UsedInFile(part, child)));
  }
  return stored;
}

// One column of a scan: a constant, or a column of the file's scan.
struct ColumnOrigin {
  std::optional<Value> constant;
  size_t column = 0;
  const FieldMapping* mapping = nullptr;
};

class ProjectedScan : public TableScan {
 public:
  ProjectedScan(std::unique_ptr<TableScan> input, std::vector<ColumnOrigin> origins)
      : input_(std::move(input)), origins_(std::move(origins)) {}

  Result<std::unique_ptr<ScanCursor>> MakeCursor() override {
    ASSIGN_OR_RETURN(std::unique_ptr<ScanCursor> cursor, input_->MakeCursor());
    return std::make_unique<Cursor>(origins_, std::move(cursor));
  }
  size_t morsel_count() const override { return input_->morsel_count(); }
  size_t max_cursors() const override { return input_->max_cursors(); }

 private:
  class Cursor : public ScanCursor {
   public:
    Cursor(std::span<const ColumnOrigin> origins, std::unique_ptr<ScanCursor> input)
        : origins_(origins), input_(std::move(input)) {}

    Result<std::optional<size_t>> NextMorsel() override { return input_->NextMorsel(); }
    Result<size_t> NextBatch(size_t batches) override {
      ASSIGN_OR_RETURN(size_, input_->NextBatch(batches));
      return size_;
    }
    std::optional<size_t> first_row_id() const override { return input_->first_row_id(); }

    Result<Vector> Read(size_t column, std::optional<Selection> rows) override {
      const ColumnOrigin& origin = origins_[column];
      if (origin.constant) return origin.constant->Repeat(rows ? rows->size() : size_);
      ASSIGN_OR_RETURN(const Vector values, input_->Read(origin.column, rows));
      return Project(values, *origin.mapping);
    }

   private:
    std::span<const ColumnOrigin> origins_;
    std::unique_ptr<ScanCursor> input_;
    size_t size_ = 0;
  };

  std::unique_ptr<TableScan> input_;
  std::vector<ColumnOrigin> origins_;
};

class ProjectedFile : public Table {
 public:
  ProjectedFile(TablePtr file, const LakeFields& columns, std::vector<FieldMapping> mappings,
                std::map<int, Value> constants)
      : file_(std::move(file)),
        schema_(SchemaOf(columns)),
        mappings_(std::move(mappings)),
        constants_(std::move(constants)) {}

  const std::shared_ptr<arrow::Schema>& schema() const override { return schema_; }
  bool reads_fields() const override { return true; }
  double EstimateRows() const override { return file_->EstimateRows(); }
  std::optional<size_t> CountRows() const override { return file_->CountRows(); }

  ColumnStatistics Statistics(int column) const override {
    const FieldMapping& mapping = mappings_[column];
    return mapping.is_identity ? file_->Statistics(mapping.source) : ColumnStatistics();
  }

  Result<std::optional<Value>> ExactStatistic(Statistic statistic, int column,
                                              const TaskContext& query) const override {
    if (statistic == Statistic::kRows) return file_->ExactStatistic(statistic, 0, query);
    if (!mappings_[column].is_identity) return std::nullopt;
    return file_->ExactStatistic(statistic, mappings_[column].source, query);
  }

 private:
  // Adds to `own` what has to be read for the path.
  ColumnOrigin Follow(const ColumnPath& path, ScanSpec* own) const {
    if (const auto constant = constants_.find(path.column); constant != constants_.end())
      return {path.Extract(constant->second)};
    const FieldMapping* at = &mappings_[path.column];
    const LogicalType type = path.TypeIn(at->to);
    ColumnPath stored{at->source};
    for (const int field : path.fields) {
      if (at->source < 0 || at->children.empty()) return {Value::Null(type)};
      at = &at->children[field];
      stored.fields.push_back(at->source);
    }
    if (at->source < 0) return {Value::Null(type)};
    stored.used = UsedInFile(path.used, *at);
    own->columns.push_back(std::move(stored));
    return {std::nullopt, own->columns.size() - 1, at};
  }

  Result<std::unique_ptr<TableScan>> MakeScan(const ScanSpec& spec,
                                              const TaskContext& query) const override {
    ScanSpec own{.rows = spec.rows};
    auto origins = Map(spec.columns, [&](const ColumnPath& path) { return Follow(path, &own); });
    own.InheritHints(spec, Map(origins, [](const ColumnOrigin& origin) {
                       const bool is_stored = !origin.constant && origin.mapping->is_identity;
                       return is_stored ? std::optional(origin.column) : std::nullopt;
                     }));
    ASSIGN_OR_RETURN(std::unique_ptr<TableScan> input, file_->Scan(own, query));
    return std::make_unique<ProjectedScan>(std::move(input), std::move(origins));
  }

  TablePtr file_;
  std::shared_ptr<arrow::Schema> schema_;
  std::vector<FieldMapping> mappings_;
  std::map<int, Value> constants_;
};

}  // namespace

Result<TablePtr> OpenProjected(const InputFile& file, const LakeFields& columns,
                               const std::map<int, Value>& constants) {
  ASSIGN_OR_RETURN(const TypedFile opened, OpenParquet(file));
  const FieldMatcher matcher(file.name(), opened.table->schema()->fields());
  const auto has_no_name = [](const LakeField& column) { return column.stored_names.empty(); };
  if (!matcher.has_ids() && !columns.empty() && std::ranges::all_of(columns, has_no_name)) {
    return Error(ErrorCode::kInvalidFile, QuoteString(file.name()), " has no field ids")
        .Detail("its table finds columns by id, and maps no names to them")
        .ToStatus();
  }
  std::vector<FieldMapping> mappings(columns.size());
  for (int i = 0; i < std::ssize(columns); ++i) {
    if (constants.contains(i)) continue;
    ASSIGN_OR_RETURN(mappings[i], matcher.Match(columns[i]));
  }
  return std::make_shared<const ProjectedFile>(opened.table, columns, std::move(mappings),
                                               constants);
}

}  // namespace bowstring
