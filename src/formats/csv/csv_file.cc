#include "formats/csv/csv_file.h"

#include "common/collections.h"
#include "common/identifier.h"
#include "formats/text/chunk_scan.h"
#include "formats/text/inference_sample.h"
#include "functions/cast.h"
#include "vector/take.h"

namespace bowstring {
namespace {

class CsvScan : public ChunkScan {
 public:
  CsvScan(const CsvFile::Info& file, ChunkStream chunks, std::vector<int> columns,
          const TaskContext& query)
      : ChunkScan(std::move(chunks), query),
        file_(file),
        columns_(std::move(columns)),
        context_{query.options().time_zone},
        all_rows_(AllRows(query.batch_size())) {}

  Result<std::unique_ptr<ScanCursor>> MakeCursor() override {
    return std::make_unique<Reader>(this);
  }

 private:
  class Reader : public Cursor {
   public:
    explicit Reader(CsvScan* scan)
        : Cursor(scan), scan_(*scan), file_(scan->file_), rows_(file_.layout, file_.options) {}

    Result<Vector> Read(size_t wanted, std::optional<Selection> selection) override {
      const size_t index = scan_.columns_[wanted];
      const CsvColumn& column = file_.columns[index];
      const Selection rows = selection.value_or(Selection(scan_.all_rows_).first(size()));
      if (!column.declared && !column.has_values)
        RETURN_IF_ERROR(CheckPlaceholderType(index, rows));
      if (IsTextOrBlob(column.type()))
        return CastVector(rows_.Texts(index, offset(), rows), LogicalType::Varchar(), column.type(),
                          {});
      Gather(index, offset(), rows);
      if (column.declared) return ReadDeclared(index, rows);
      Vector values;
      const size_t fitting = column.parser.Parse(texts_, file_.options.formats, &values);
      if (fitting == texts_.size()) return values;
      return file_.inference_sample->ReportWrongType(rows_.chunk(), texts_[fitting], column.name,
                                                     column.type());
    }

   private:
    Result<size_t> Enter(Chunk chunk) override {
      RETURN_IF_ERROR(rows_.Load(std::move(chunk)));
      if (file_.options.ignore_errors) RETURN_IF_ERROR(DropUncastableRows());
      return rows_.size();
    }

    void Gather(size_t column, size_t first, Selection rows) {
      texts_.resize(rows.size());
      for (size_t i = 0; i < rows.size(); ++i) texts_[i] = rows_.ValueText(first + rows[i], column);
    }

    // A column that had no value in the sample is VARCHAR only for want of a better type. If
    // numbers or dates turn up in it, they would sort wrongly as text.
    Status CheckPlaceholderType(size_t index, Selection rows) {
      Gather(index, offset(), rows);
      const auto first = std::ranges::find_if_not(texts_, &std::string_view::empty);
      if (first == texts_.end() || !LooksLikeValue(*first)) return Status::OK();
      return file_.inference_sample->ReportWrongType(
          rows_.chunk(), *first, file_.columns[index].name, LogicalType::Varchar());
    }

    // Of the rows that have been gathered. A value that does not convert is NULL.
    Result<Vector> TryDeclared(size_t index, size_t first, Selection rows) const {
      const CsvColumn& column = file_.columns[index];
      if (!IsTextual(*column.declared) && column.declared->num_fields() == 0)
        return ConvertDeclared(column, texts_, file_.options.formats, scan_.context_);
      // These may have quotes of their own, which the file has escaped.
      ASSIGN_OR_RETURN(const FunctionPtr cast, BindCast(LogicalType::Varchar(), *column.declared,
                                                        CastMode::kTry, scan_.context_));
      return cast->scalar->Evaluate(std::array{rows_.Texts(index, first, rows)}, rows.size());
    }

    Result<Vector> ReadDeclared(size_t index, Selection rows) const {
      const CsvColumn& column = file_.columns[index];
      ASSIGN_OR_RETURN(Vector values, TryDeclared(index, offset(), rows));
      for (size_t i = 0; i < texts_.size(); ++i) {
        if (!values.IsNull(i) || texts_[i].empty()) continue;
        return Error(ErrorCode::kInvalidCast, "column ", Quoted(column.name), " has ",
                     Excerpt(texts_[i]), " on ", rows_.chunk().Where(texts_[i]))
            .Detail("it is declared as ", column.declared->name())
            .Hint("set nullstr if that means NULL, or ignore_errors = true to drop such rows")
            .ToStatus();
      }
      return values;
    }

    // All declared columns are checked, so that which rows there are does not depend on the query.
    Status DropUncastableRows() {
      for (size_t index = 0; index < file_.columns.size(); ++index) {
        const CsvColumn& column = file_.columns[index];
        if (!column.declared || IsTextOrBlob(*column.declared)) continue;
        std::vector<RowIndex> kept = AllRows(rows_.size());
        Gather(index, 0, kept);
        ASSIGN_OR_RETURN(const Vector values, TryDeclared(index, 0, kept));
        std::erase_if(kept, [&](RowIndex i) { return values.IsNull(i) && !texts_[i].empty(); });
        rows_.Keep(kept);
      }
      return Status::OK();
    }

    const CsvScan& scan_;
    const CsvFile::Info& file_;
    CsvRows rows_;
    std::vector<std::string_view> texts_;
  };

  const CsvFile::Info& file_;
  std::vector<int> columns_;
  BindContext context_;
  std::vector<RowIndex> all_rows_;
};

}  // namespace

std::shared_ptr<arrow::Schema> SchemaOf(const std::vector<CsvColumn>& columns) {
  return arrow::schema(Map(columns, [](const CsvColumn& column) {
    return arrow::field(column.name, column.type().ToArrow());
  }));
}

CsvFile::CsvFile(Info info) : info_(std::move(info)), schema_(SchemaOf(info_.columns)) {}

Result<std::unique_ptr<TableScan>> CsvFile::MakeScan(const ScanSpec& spec,
                                                     const TaskContext& query) const {
  std::vector<int> columns = spec.ColumnIndices();
  for (const int column : columns) RETURN_IF_ERROR(info_.columns[column].ambiguity);
  ASSIGN_OR_RETURN(ChunkStream chunks,
                   ChunkStream::Open(info_.file, info_.options.encoding,
                                     info_.layout.MakeBoundaryFinder(), &query));
  return std::make_unique<CsvScan>(info_, std::move(chunks), std::move(columns), query);
}

}  // namespace bowstring
