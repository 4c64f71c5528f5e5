#include "result_rows.h"

#include <algorithm>
#include <string>

#include <arrow/record_batch.h>
#include <arrow/table.h>
#include <bowstring/format.h>

#include "bindings.h"
#include "job.h"
#include "stream.h"

namespace bowstring::python {
namespace {

// Raises the coded error for what a Converter has raised. Returns if that is something else.
void ExplainUnfit(const nb::python_error& error, const arrow::Field& column) {
  const bool is_type = error.matches(PyExc_NotImplementedError);
  if (!is_type && !error.matches(PyExc_ValueError) && !error.matches(PyExc_OverflowError)) return;
  Checked(Diagnostic{.code = is_type ? ErrorCode::kNotSupported : ErrorCode::kOutOfRange,
                     .message = "Python cannot hold a value of column " +
                                FormatName({column.name()}) + ": " + nb::str(error.value()).c_str(),
                     .hint = "cast the column, as to VARCHAR, or use to_arrow"}
              .ToStatus());
}

}  // namespace

// A fetch lets go of the GIL at times, and then another thread could start one.
class ResultRows::Turn {
 public:
  explicit Turn(ResultRows* rows) : is_fetching_(rows->is_fetching_) {
    if (!std::exchange(is_fetching_, true)) return;
    Checked(Diagnostic{.code = ErrorCode::kInvalidArgument,
                       .message = "the cursor is in the middle of another fetch",
                       .hint = "give each thread a cursor of its own"}
                .ToStatus());
  }
  Turn(const Turn&) = delete;
  Turn& operator=(const Turn&) = delete;
  ~Turn() { is_fetching_ = false; }

 private:
  bool& is_fetching_;
};

ResultRows::ResultRows(const TablePtr& table)
    : ResultRows(std::make_shared<arrow::TableBatchReader>(table)) {
  if (table->num_rows() == 0) empty_ = Checked(table->CombineChunksToBatch());
  // So that each batch is freed once it has been fetched.
  Buffer(INT64_MAX);
}

ResultRows::ResultRows(ReaderPtr reader) : schema_(reader->schema()), reader_(std::move(reader)) {}

nb::list ResultRows::Columns() const {
  nb::list columns;
  for (const auto& field : schema_->fields())
    columns.append(
        nb::make_tuple(Text(field->name()), Text(FormatType(*field)), field->nullable()));
  return columns;
}

void ResultRows::Buffer(int64_t count) {
  while (reader_ != nullptr && buffered_ < count) {
    BatchPtr batch = Checked(reader_->Next());
    if (batch == nullptr) {
      reader_ = nullptr;
    } else {
      buffered_ += batch->num_rows();
      batches_.push_back(std::move(batch));
    }
  }
}

void ResultRows::Skip(int64_t count) {
  buffered_ -= count;
  for (offset_ += count; !batches_.empty() && offset_ >= batches_[0]->num_rows();) {
    offset_ -= batches_[0]->num_rows();
    batches_.pop_front();
  }
}

void ResultRows::Convert(const arrow::RecordBatch& batch, int64_t begin, int64_t end, bool as_dicts,
                         nb::list* rows) {
  const arrow::ArrayVector& columns = batch.columns();
  const auto value_at = [&](int column, int64_t row) {
    try {
      return converters_[column](*columns[column], row);
    } catch (const nb::python_error& error) {
      ExplainUnfit(error, *schema_->field(column));
      throw;
    }
  };
  const int width = batch.num_columns();
  std::vector<nb::str> names;
  for (int i = 0; as_dicts && i < width; ++i) names.push_back(Text(batch.column_name(i)));
  const bool is_flat = std::ranges::none_of(columns, [](const ArrayPtr& column) {
    return arrow::is_nested(column->type()->storage_id());
  });
  for (int64_t row = begin; row < end; ++row) {
    const nb::object values = Owned(as_dicts ? PyDict_New() : PyTuple_New(width));
    // It can be part of no cycle, and the collector would go over all rows again and again.
    if (is_flat && !as_dicts) PyObject_GC_UnTrack(values.ptr());
    for (int i = 0; i < width; ++i) {
      const int failed = as_dicts
                             ? PyDict_SetItem(values.ptr(), names[i].ptr(), value_at(i, row).ptr())
                             : PyTuple_SetItem(values.ptr(), i, value_at(i, row).release().ptr());
      if (failed != 0) throw nb::python_error();
    }
    rows->append(values);
  }
}

nb::list ResultRows::Fetch(int64_t count, bool as_dicts) {
  const Turn turn(this);
  while (std::ssize(converters_) < schema_->num_fields())
    converters_.emplace_back(*schema_->field(static_cast<int>(converters_.size())));
  Buffer(count);
  count = std::min(count, buffered_);
  nb::list rows;
  int64_t begin = offset_;
  for (auto batch = batches_.begin(); std::cmp_less(rows.size(), count); ++batch, begin = 0) {
    if (batch != batches_.begin() && PyErr_CheckSignals() != 0) throw nb::python_error();
    const int64_t wanted = count - static_cast<int64_t>(rows.size());
    Convert(**batch, begin, std::min(begin + wanted, (*batch)->num_rows()), as_dicts, &rows);
  }
  Skip(count);
  return rows;
}

nb::object ResultRows::TakeTable() {
  const Turn turn(this);
  Buffer(INT64_MAX);
  arrow::RecordBatchVector batches(batches_.begin(), batches_.end());
  if (!batches.empty()) batches[0] = batches[0]->Slice(offset_);
  if (empty_ != nullptr) batches = {empty_};
  nb::object table = Export(Checked(arrow::Table::FromRecordBatches(schema_, batches)));
  Skip(buffered_);
  return table;
}

nb::tuple RunForCursor(const PreparedStatement& statement, Parameters values, bool streams) {
  // One job for both steps, as starting one takes longer than a small query.
  const auto [frame, table] = Interruptible(
      [statement, values = std::move(values),
       streams](const arrow::StopToken& stop) -> arrow::Result<std::pair<DataFrame, TablePtr>> {
        const DataFrame planned = statement.WithStopToken(stop).Execute(values);
        ARROW_RETURN_NOT_OK(planned.status());
        if (streams || !planned.has_result()) return std::pair(planned, TablePtr());
        ARROW_ASSIGN_OR_RAISE(TablePtr rows, planned.Collect());
        return std::pair(planned, std::move(rows));
      });
  const int64_t count = frame.rows_affected().value_or(table ? table->num_rows() : -1);
  if (!frame.has_result()) return nb::make_tuple(nb::none(), count);
  return nb::make_tuple(table ? ResultRows(table) : ResultRows(StartStream(frame)), count);
}

void BindRows(nb::module_& module) {
  nb::class_<ResultRows>(module, "ResultRows")
      .def_static("of_table", [](nb::handle table) { return ResultRows(ImportTable(table)); })
      .def_static(
          "collected",
          [](const DataFrame& frame) { return ResultRows(RunFrame(frame, &DataFrame::Collect)); })
      .def("columns", &ResultRows::Columns)
      .def("fetch", &ResultRows::Fetch)
      .def("take_table", &ResultRows::TakeTable);
}

}  // namespace bowstring::python
