#include "tables/file_table.h"

#include <mutex>

#include "common/collections.h"
#include "common/identifier.h"
#include "formats/row_range_scan.h"
#include "tables/pandas_periods.h"
#include "tables/widening.h"

namespace bowstring {
namespace {

using Definition = FileTable::Definition;

bool Admits(const ColumnConstraint& constraint, const Value& value) {
  if (value.is_null()) return constraint.keeps_nulls;
  const auto is_it = [&](const Value& other) { return CompareValues(value, other) == 0; };
  return (!constraint.min || CompareValues(value, *constraint.min) >= 0) &&
         (!constraint.max || CompareValues(value, *constraint.max) <= 0) &&
         (constraint.one_of.empty() || std::ranges::any_of(constraint.one_of, is_it));
}

// For each stored column of the table, the file's, or -1.
std::vector<int> MatchColumns(const Definition& table, const arrow::Schema& file) {
  UnionByName columns;
  columns.Add(arrow::Schema(table.stored).field_names());
  const std::vector<size_t> numbers = columns.Add(file.field_names());
  std::vector<int> matches(table.stored.size(), -1);
  for (size_t i = 0; i < numbers.size(); ++i) {
    if (numbers[i] < matches.size()) matches[numbers[i]] = static_cast<int>(i);
  }
  return matches;
}

// One file, open for a scan.
struct Member {
  // Where one of the scan's columns comes from: a constant, or a column of the file's scan.
  struct Origin {
    std::optional<Value> constant;
    size_t column = 0;
    std::optional<LogicalType> stored_type;
  };

  size_t file;
  TablePtr table;
  std::unique_ptr<TableScan> scan;
  std::vector<Origin> origins;
};

class FileScan : public TableScan {
 public:
  FileScan(const Definition& table, std::vector<int> columns, const TaskContext& query)
      : table_(table), columns_(std::move(columns)), query_(query) {}

  size_t morsel_count() const override { return SIZE_MAX; }
  Result<std::unique_ptr<ScanCursor>> MakeCursor() override {
    return std::make_unique<Reader>(this);
  }
  std::string DescribeSkipped() const override {
    return Concat("skipped ", skipped_, " of ", table_.file_names.size(), " files");
  }

 private:
  class Reader : public ScanCursor {
   public:
    explicit Reader(FileScan* scan) : scan_(*scan), number_(scan->readers_++) {}

    // Under the lock, so that morsels are numbered in the order of the files.
    Result<std::optional<size_t>> NextMorsel(std::span<const ColumnConstraint> wanted) override {
      const std::scoped_lock lock(scan_.mutex_);
      for (;; scan_.current_ = nullptr) {
        if (scan_.current_ == nullptr) RETURN_IF_ERROR(scan_.OpenNext(wanted));
        if (scan_.current_ == nullptr) return std::nullopt;
        if (member_ != scan_.current_) {
          const auto* ranges = dynamic_cast<const RowRangeScan*>(scan_.current_->scan.get());
          if (ranges != nullptr && number_ >= ranges->max_cursors()) return std::nullopt;
          cursor_ = nullptr;
          member_ = scan_.current_;
          ASSIGN_OR_RETURN(cursor_, member_->scan->MakeCursor());
        }
        ASSIGN_OR_RETURN(const auto morsel, cursor_->NextMorsel(ForMember(wanted)));
        if (morsel) return scan_.morsels_++;
      }
    }

    Result<size_t> NextWindow() override {
      ASSIGN_OR_RETURN(size_, cursor_->NextWindow());
      return size_;
    }

    Result<Vector> Read(size_t column, std::optional<Selection> rows) override {
      const Member::Origin& origin = member_->origins[column];
      if (origin.constant) return origin.constant->Repeat(rows ? rows->size() : size_);
      ASSIGN_OR_RETURN(Vector values, cursor_->Read(origin.column, rows));
      if (!origin.stored_type) return values;
      return scan_.Convert(values, *origin.stored_type, column, member_->file);
    }

   private:
    std::vector<ColumnConstraint> ForMember(std::span<const ColumnConstraint> wanted) const {
      std::vector<ColumnConstraint> own;
      for (const ColumnConstraint& constraint : wanted) {
        const Member::Origin& origin = member_->origins[constraint.column];
        if (origin.constant || origin.stored_type) continue;
        own.emplace_back(constraint).column = origin.column;
      }
      return own;
    }

    FileScan& scan_;
    size_t number_;
    std::shared_ptr<Member> member_;
    std::unique_ptr<ScanCursor> cursor_;
    size_t size_ = 0;
  };

  const Value* ConstantOf(size_t column, size_t file) const {
    const size_t index = columns_[column];
    if (index < table_.stored.size()) return nullptr;
    return &table_.constant[index - table_.stored.size()].values[file];
  }

  // `column` is a stored one, and `values` are those of the file.
  Result<Vector> Convert(const Vector& values, const LogicalType& from, size_t column,
                         size_t file) const {
    const auto& field = table_.stored[columns_[column]];
    const bool is_declared = table_.declared.TypeOf(field->name()).has_value();
    auto cast =
        Widen(values, from, LogicalType::Of(field->type()),
              is_declared ? Inexact::kRound : Inexact::kRefuse, {query_.options().time_zone});
    if (cast.ok()) return cast;
    Diagnostic failure = Diagnostic::From(cast.status());
    failure.detail = Concat("it is in column ", Quoted(field->name()), " of ",
                            QuoteString(table_.file_names[file]));
    if (!is_declared) failure.hint = TypesHint(field->name(), LogicalType::Varchar());
    return failure.ToStatus();
  }

  // For a stored column that the file lacks.
  Result<Value> FillIn(size_t column, size_t file) const {
    const auto& field = table_.stored[columns_[column]];
    const LogicalType type = LogicalType::Of(field->type());
    for (const FileColumn& key : table_.fallback) {
      const Value& value = key.values[file];
      if (value.is_null() || !EqualsIgnoreCase(key.field->name(), field->name())) continue;
      ASSIGN_OR_RETURN(const Vector cast, Convert(value.vector(), value.type(), column, file));
      return Value::FromRow(type, cast, 0);
    }
    return Value::Null(type);
  }

  Status OpenNext(std::span<const ColumnConstraint> wanted) {
    while (next_file_ < table_.file_names.size()) {
      RETURN_IF_ERROR(query_.CheckRunning());
      const size_t file = next_file_++;
      const auto may_hold = [&](const ColumnConstraint& constraint) {
        const Value* value = ConstantOf(constraint.column, file);
        return value == nullptr || Admits(constraint, *value);
      };
      if (std::ranges::all_of(wanted, may_hold)) return Open(file);
      ++skipped_;
    }
    return Status::OK();
  }

  Status Open(size_t file) {
    auto member = std::make_shared<Member>(file);
    ASSIGN_OR_RETURN(member->table, table_.file_set.open(file));
    const std::vector<int> matches = MatchColumns(table_, *member->table->schema());
    std::vector<int> read;
    for (size_t i = 0; i < columns_.size(); ++i) {
      Member::Origin& origin = member->origins.emplace_back();
      if (const Value* value = ConstantOf(i, file)) {
        origin.constant = *value;
        continue;
      }
      const LogicalType type = LogicalType::Of(table_.stored[columns_[i]]->type());
      const int match = matches[columns_[i]];
      if (match < 0) {
        ASSIGN_OR_RETURN(origin.constant, FillIn(i, file));
        continue;
      }
      origin.column = read.size();
      read.push_back(match);
      const arrow::Field& own = *member->table->schema()->field(match);
      RETURN_IF_ERROR(CheckNoPeriods(own, table_.file_names[file], table_.declared));
      const LogicalType stored = LogicalType::Of(own.type());
      if (stored != type) origin.stored_type = stored;
    }
    ASSIGN_OR_RETURN(member->scan, member->table->Scan(std::move(read), query_));
    current_ = std::move(member);
    return Status::OK();
  }

  const Definition& table_;
  std::vector<int> columns_;
  const TaskContext& query_;
  std::mutex mutex_;
  std::shared_ptr<Member> current_;
  std::atomic<size_t> readers_ = 0;
  size_t next_file_ = 0;
  size_t morsels_ = 0;
  size_t skipped_ = 0;
};

}  // namespace

FileTable::FileTable(Definition definition) : definition_(std::move(definition)) {
  arrow::FieldVector fields = definition_.stored;
  for (const FileColumn& column : definition_.constant) fields.push_back(column.field);
  schema_ = arrow::schema(std::move(fields));
}

// From the first file and the last.
ColumnStatistics FileTable::Statistics(int column) const {
  const size_t files = definition_.file_names.size();
  if (std::cmp_greater_equal(column, definition_.stored.size())) return {.distinct_count = files};
  std::vector<ColumnStatistics> ends;
  for (const size_t file : {size_t{0}, files - 1}) {
    const TablePtr table = definition_.file_set.open(file).ValueOr(nullptr);
    const int match = table ? MatchColumns(definition_, *table->schema())[column] : -1;
    if (match < 0 || !table->schema()->field(match)->type()->Equals(schema_->field(column)->type()))
      return {};
    ColumnStatistics& own = ends.emplace_back(table->Statistics(match));
    // Values that seldom repeat within a file are taken to be new in the next.
    if (own.distinct_count > table->EstimateRows() / 10) *own.distinct_count *= files;
  }
  const auto less = [](const Value& a, const Value& b) { return CompareValues(a, b) < 0; };
  if (ends[0].min && ends[1].min) ends[0].min = std::min(*ends[0].min, *ends[1].min, less);
  if (ends[0].max && ends[1].max) ends[0].max = std::max(*ends[0].max, *ends[1].max, less);
  return ends[0];
}

Result<std::unique_ptr<TableScan>> FileTable::Scan(std::vector<int> columns,
                                                   const TaskContext& query) const {
  return std::make_unique<FileScan>(definition_, std::move(columns), query);
}

}  // namespace bowstring
