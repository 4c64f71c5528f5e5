// A result that is fetched as Python's rows. All of this needs the GIL.
#pragma once

#include <cstdint>
#include <deque>
#include <vector>

#include <bowstring/session_context.h>

#include "capsules.h"
#include "values.h"

namespace bowstring::python {

// A fetch that fails takes no rows, so they can still be had in another form.
class ResultRows {
 public:
  explicit ResultRows(const TablePtr& table);
  explicit ResultRows(ReaderPtr reader);

  // For each column: its name, its type's, and whether it may be NULL.
  nb::list Columns() const;

  // The next `count` rows, or fewer at the end.
  nb::list Fetch(int64_t count, bool as_dicts);
  // All that remain, as a pyarrow table.
  nb::object TakeTable();

 private:
  class Turn;

  // Reads until there are `count` rows in `batches_`, or the reader has no more.
  void Buffer(int64_t count);
  void Skip(int64_t count);
  void Convert(const arrow::RecordBatch& batch, int64_t begin, int64_t end, bool as_dicts,
               nb::list* rows);

  SchemaPtr schema_;
  // Null once all is read.
  ReaderPtr reader_;
  std::deque<BatchPtr> batches_;
  // The rows of the first batch that have been fetched, and those of all that have not.
  int64_t offset_ = 0;
  int64_t buffered_ = 0;
  // A batch of no rows, which has the labels of ENUMs. May be null.
  BatchPtr empty_;
  // Made by the first fetch.
  std::vector<Converter> converters_;
  bool is_fetching_ = false;
};

// Runs a statement. Gives its ResultRows or None, and PEP 249's `rowcount`.
nb::tuple RunForCursor(const PreparedStatement& statement, Parameters values, bool streams);

}  // namespace bowstring::python
