// The scan of a FileTable.
#include <atomic>
#include <mutex>

#include "common/identifier.h"
#include "io/look_ahead.h"
#include "io/read_ahead.h"
#include "tables/file_table.h"
#include "tables/pandas_periods.h"
#include "tables/widening.h"

namespace bowstring {
namespace {

// How a file has what a path of the table leads to: `read` is read, and is cast if its type is not
// the table's. `rest` is the part of the path that could not be followed in the file's type.
struct StoredPath {
  ColumnPath read;
  LogicalType from;
  LogicalType to;
  ColumnPath rest{};
};

// Follows the path by the names of its fields. Nothing if the file lacks one of them.
std::optional<StoredPath> FindStoredPath(const ColumnPath& path, StoredPath column) {
  auto& [read, from, to, rest] = column;
  for (auto field = path.fields.begin(); field != path.fields.end(); ++field) {
    int source = *field;
    if (from != to) {
      const std::vector<int> sources = WidenedFields(from, to);
      if (sources.empty()) {
        rest.fields.assign(field, path.fields.end());
        return column;
      }
      source = sources[*field];
    }
    if (source < 0) return std::nullopt;
    read.fields.push_back(source);
    from = LogicalType(from.field(source).type);
    to = LogicalType(to.field(*field).type);
  }
  read.used = UsedBeforeWidening(path.used, from, to);
  return column;
}

// The scan of one file.
struct FileReadState {
  // Where one of the table scan's columns comes from: a constant, or a column of the file's scan.
  struct Origin {
    std::optional<Value> constant;
    size_t column = 0;
    // Set if the file has another type than the table.
    std::optional<StoredPath> cast;
  };

  size_t file;
  // The position in the table of the file's first row, if the files' rows are counted.
  size_t first_row;
  TablePtr table;
  std::unique_ptr<TableScan> scan;
  std::vector<Origin> origins;
};

// All cursors work on one file until it has no morsel left, and then the next is opened. Remote
// files are opened ahead, which also starts to fetch their first rows.
class FileScan : public TableScan {
 public:
  FileScan(std::shared_ptr<const FileTable::Definition> table, ScanSpec spec,
           const TaskContext& query)
      : owner_(std::move(table)), table_(*owner_), spec_(std::move(spec)), query_(query) {
    if (!table_.is_remote() || table_.sizes.empty() || spec_.limit) return;
    const auto plan = [this](size_t file) { return PlanOpening(file, spec_.CurrentFilters()); };
    opened_ahead_.emplace(table_.file_names.size(), 4 * kMostBytesAhead, plan, query);
  }

  size_t morsel_count() const override { return SIZE_MAX; }
  // That of the file in hand. A cursor beyond it gets no morsel, though there are more.
  size_t max_cursors() const override {
    const std::scoped_lock lock(mutex_);
    return current_ != nullptr ? current_->scan->max_cursors() : SIZE_MAX;
  }
  Result<std::unique_ptr<ScanCursor>> MakeCursor() override {
    return std::make_unique<Reader>(this);
  }
  std::string DescribeSkipped() const override {
    return Concat("skipped ", skipped_, " of ", table_.file_names.size(), " files");
  }

 private:
  using OpenedAhead = LookAhead<std::shared_ptr<FileReadState>>;

  class Reader : public ScanCursor {
   public:
    explicit Reader(FileScan* scan) : scan_(*scan), number_(scan->readers_++) {}

    // Under the lock, so that morsels are numbered in the order of the files.
    Result<std::optional<size_t>> NextMorsel() override {
      const std::scoped_lock lock(scan_.mutex_);
      for (;; scan_.current_ = nullptr) {
        if (scan_.current_ == nullptr) RETURN_IF_ERROR(scan_.OpenNext());
        if (scan_.current_ == nullptr) return std::nullopt;
        if (file_ != scan_.current_) {
          if (number_ >= scan_.current_->scan->max_cursors()) return std::nullopt;
          cursor_ = nullptr;
          file_ = scan_.current_;
          ASSIGN_OR_RETURN(cursor_, file_->scan->MakeCursor());
        }
        ASSIGN_OR_RETURN(const auto morsel, cursor_->NextMorsel());
        if (morsel) return scan_.morsels_++;
      }
    }

    Result<size_t> NextBatch(size_t batches) override {
      ASSIGN_OR_RETURN(size_, cursor_->NextBatch(batches));
      return size_;
    }

    std::optional<size_t> first_row_id() const override {
      if (scan_.table_.file_set.row_counts.empty()) return std::nullopt;
      return file_->first_row + cursor_->first_row_id().value();
    }

    Result<Vector> Read(size_t column, std::optional<Selection> rows) override {
      const FileReadState::Origin& origin = file_->origins[column];
      if (origin.constant) return origin.constant->Repeat(rows ? rows->size() : size_);
      ASSIGN_OR_RETURN(Vector values, cursor_->Read(origin.column, rows));
      if (!origin.cast) return values;
      ASSIGN_OR_RETURN(values, scan_.Convert(values, origin.cast->from, origin.cast->to,
                                             scan_.spec_.columns[column].column, file_->file));
      return origin.cast->rest.Extract(std::move(values));
    }

   private:
    FileScan& scan_;
    size_t number_;
    std::shared_ptr<FileReadState> file_;
    std::unique_ptr<ScanCursor> cursor_;
    size_t size_ = 0;
  };

  // Null for a stored column. Here and below, `column` is a position in the table's schema.
  const Value* ConstantOf(size_t column, size_t file) const {
    if (column < table_.stored.size()) return nullptr;
    return &table_.constant[column - table_.stored.size()].values[file];
  }

  // Casts the file's values of a stored column, or of a field in it, to the table's type.
  Result<Vector> Convert(const Vector& values, const LogicalType& from, const LogicalType& to,
                         size_t column, size_t file) const {
    const auto& field = table_.stored[column];
    const bool is_declared = table_.declared.TypeOf(field->name()).has_value();
    auto cast = Widen(values, from, to, is_declared ? Inexact::kRound : Inexact::kRefuse,
                      {query_.options().time_zone});
    if (cast.ok()) return cast;
    Diagnostic failure = Diagnostic::From(cast.status());
    failure.detail = Concat("it is in column ", Quoted(field->name()), " of ",
                            QuoteString(table_.file_names[file]));
    if (!is_declared) failure.hint = TypesHint(field->name(), LogicalType::Varchar());
    return failure.ToStatus();
  }

  // For a stored column that the file lacks: its partition's value, or else NULL.
  Result<Value> FillIn(size_t column, size_t file) const {
    const auto& field = table_.stored[column];
    const LogicalType type = LogicalType::Of(field->type());
    for (const FileColumn& key : table_.fallback) {
      const Value& value = key.values[file];
      if (value.is_null() || !EqualsIgnoreCase(key.field->name(), field->name())) continue;
      ASSIGN_OR_RETURN(const Vector cast,
                       Convert(value.vector(), value.type(), type, column, file));
      return Value::FromRow(type, cast, 0);
    }
    return Value::Null(type);
  }

  // Nothing for a file that its partition or the range of rows rules out. Called in order.
  std::optional<OpenedAhead::Job> PlanOpening(size_t file,
                                              const std::vector<ColumnConstraint>& filters) {
    const std::vector<size_t>& row_counts = table_.file_set.row_counts;
    const size_t first_row = next_row_;
    if (!row_counts.empty()) next_row_ += row_counts[file];
    const RowSpan rows =
        spec_.rows == kAllRows ? kAllRows : spec_.rows.Within(first_row, row_counts[file]);
    const auto may_hold = [&](const ColumnConstraint& filter) {
      const ColumnPath& path = spec_.columns[filter.column];
      const Value* value = ConstantOf(path.column, file);
      if (value != nullptr) return filter.Admits(path.Extract(*value));
      return !table_.may_hold || table_.may_hold(file, path, filter);
    };
    if (rows.begin >= rows.end || !std::ranges::all_of(filters, may_hold)) return std::nullopt;
    return OpenedAhead::Job{
        table_.sizes.empty() ? 0 : std::min(table_.sizes[file], kMostBytesAhead),
        [=, this] { return Open(file, first_row, rows); }};
  }

  Status OpenNext() {
    const CurrentQuery current(&query_);
    const std::vector<ColumnConstraint> filters = spec_.CurrentFilters();
    while (current_ == nullptr && next_file_ < table_.file_names.size()) {
      RETURN_IF_ERROR(query_.CheckRunning());
      const size_t file = next_file_++;
      if (opened_ahead_) {
        ASSIGN_OR_RETURN(auto opened, opened_ahead_->Take(file));
        current_ = std::move(opened).value_or(nullptr);
      } else if (const auto job = PlanOpening(file, filters)) {
        ASSIGN_OR_RETURN(current_, job->make());
      }
      if (current_ == nullptr) ++skipped_;
    }
    return Status::OK();
  }

  Result<std::shared_ptr<FileReadState>> Open(size_t file, size_t first_row, RowSpan rows) const {
    auto state = std::make_shared<FileReadState>(file, first_row);
    ASSIGN_OR_RETURN(state->table, table_.file_set.open(file));
    const arrow::Schema& schema = *state->table->schema();
    const std::vector<int> matches = table_.MatchColumns(schema);
    ScanSpec own{.rows = rows};
    // Filters are passed on only for the columns that the file has in the table's type.
    std::vector<std::optional<size_t>> filtered;
    for (const ColumnPath& path : spec_.columns) {
      FileReadState::Origin& origin = state->origins.emplace_back();
      std::optional<size_t>& position = filtered.emplace_back();
      if (const Value* value = ConstantOf(path.column, file)) {
        origin.constant = path.Extract(*value);
        continue;
      }
      const int match = matches[path.column];
      if (match < 0) {
        ASSIGN_OR_RETURN(const Value value, FillIn(path.column, file));
        origin.constant = path.Extract(value);
        continue;
      }
      const arrow::Field& field = *schema.field(match);
      RETURN_IF_ERROR(CheckNoPeriods(field, table_.file_names[file], table_.declared));
      const LogicalType type = LogicalType::Of(table_.stored[path.column]->type());
      const auto stored = FindStoredPath(path, {{match}, LogicalType::Of(field.type()), type});
      if (!stored) {
        origin.constant = Value::Null(path.TypeIn(type));
        continue;
      }
      origin.column = own.columns.size();
      own.columns.push_back(stored->read);
      if (stored->from == stored->to) {
        position = origin.column;
      } else {
        origin.cast = stored;
      }
    }
    own.InheritHints(spec_, filtered);
    ASSIGN_OR_RETURN(state->scan, state->table->Scan(own, query_));
    return state;
  }

  std::shared_ptr<const FileTable::Definition> owner_;
  const FileTable::Definition& table_;
  ScanSpec spec_;
  const TaskContext& query_;
  mutable std::mutex mutex_;
  std::shared_ptr<FileReadState> current_;
  std::atomic<size_t> readers_ = 0;
  size_t next_file_ = 0;
  size_t next_row_ = 0;
  size_t morsels_ = 0;
  size_t skipped_ = 0;
  // Last, so that its tasks end before the other members do.
  std::optional<OpenedAhead> opened_ahead_;
};

}  // namespace

std::unique_ptr<TableScan> ScanFiles(std::shared_ptr<const FileTable::Definition> files,
                                     const ScanSpec& spec, const TaskContext& query) {
  return std::make_unique<FileScan>(std::move(files), spec, query);
}

}  // namespace bowstring
