// Some SQL types do not show in an Arrow type alone: an ENUM's labels are in the field's metadata
// or in the arrays, and a HUGEINT is marked in the metadata. A table passes the schema of its data
// through here, so that from then on each column's type says all. Its arrays stay as they are.
#pragma once

#include <map>
#include <memory>
#include <vector>

#include <arrow/type_fwd.h>

#include "common/error.h"

namespace bowstring {

// Polars' key, so that it reads our ENUMs as its own.
inline constexpr const char* kEnumLabelsKey = "_PL_ENUM_VALUES2";

bool IsOrderedText(const arrow::DataType& type);

// By what its metadata says.
std::shared_ptr<arrow::Field> ImportField(const std::shared_ptr<arrow::Field>& field);

// An ordered dictionary of text is an ENUM if one of its arrays has the labels of all, in their
// order. If not, its values have no one order, and are VARCHAR.
class SchemaImporter {
 public:
  explicit SchemaImporter(std::shared_ptr<arrow::Schema> schema);

  // The columns with such a dictionary, whose labels only the arrays can tell. Most often none.
  const std::vector<int>& unlabelled() const { return unlabelled_; }

  // Those, and the columns whose metadata has labels. Metadata outlives changes to the data, so it
  // is dropped if an observed dictionary has a label that it lacks.
  const std::vector<int>& labelled() const { return labelled_; }

  // `values` are valid, and of one of those columns.
  void Observe(int column, const arrow::ArrayData& values);
  // The same for each unlabelled one. `batch` has all of the schema's columns.
  void Observe(const arrow::RecordBatch& batch);
  // Unless more is observed, the column is an ENUM without labels, which any other ENUM includes.
  // So an empty file does not change the type of a table of files.
  Status ObserveNoRows(int column);

  std::shared_ptr<arrow::Schema> Finish() const;

 private:
  std::shared_ptr<arrow::Schema> given_;
  arrow::FieldVector fields_;
  std::vector<int> unlabelled_;
  std::vector<int> labelled_;
  // For each column that has been observed, its last dictionary, or null if it is nested.
  std::map<int, std::shared_ptr<arrow::ArrayData>> observed_;
};

// Whether arrays of the type `given` hold the values of a column that was imported as `declared`.
bool CanReadAs(const std::shared_ptr<arrow::DataType>& given,
               const std::shared_ptr<arrow::DataType>& declared);

}  // namespace bowstring
