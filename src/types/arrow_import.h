// Some SQL types do not show in an Arrow type alone: an ENUM's labels are in the field's metadata
// or in the arrays, and a HUGEINT is marked in the metadata. A table passes the schema of its data
// through here, so that from then on each column's type says all. Its arrays stay as they are.
#pragma once

#include <memory>
#include <span>

#include <arrow/type_fwd.h>

namespace bowstring {

// Polars' key, so that it reads our ENUMs as its own.
inline constexpr const char* kEnumLabelsKey = "_PL_ENUM_VALUES2";

// Whether it is or holds an ordered dictionary of text whose labels only its arrays can tell.
bool NeedsLabels(const arrow::Field& field);

// Such a dictionary is an ENUM if one of `chunks` has the labels of all, in their order. If not,
// the values have no one order, and are VARCHAR.
std::shared_ptr<arrow::Field> ImportField(
    const std::shared_ptr<arrow::Field>& field,
    std::span<const std::shared_ptr<arrow::ArrayData>> chunks = {});

// The same for each field. `first` is the first batch of the rows, or null.
std::shared_ptr<arrow::Schema> ImportSchema(const std::shared_ptr<arrow::Schema>& schema,
                                            const arrow::RecordBatch* first = nullptr);

}  // namespace bowstring
