/// \file
/// \brief Functions that the program supplies. Several threads may call one at once. A failure, an
/// exception, or a result of another type or length fails the query with `extension_failed`.
#pragma once

#include <functional>
#include <memory>
#include <string>
#include <vector>

#include <arrow/result.h>
#include <arrow/type_fwd.h>

#include "bowstring/export.h"
#include "bowstring/parameters.h"
#include "bowstring/table_provider.h"

namespace bowstring {

/// \brief A value for each row, computed a batch at a time.
struct ScalarFunction {
  /// Arguments are cast to these where SQL would do so implicitly.
  std::vector<std::shared_ptr<arrow::DataType>> argument_types{};
  std::shared_ptr<arrow::DataType> result_type{};
  /// Gets a column for each argument, and at least one row.
  std::function<arrow::Result<std::shared_ptr<arrow::Array>>(const arrow::RecordBatch&)> evaluate{};
  /// Whether it gets the rows that have a NULL argument. If not, their result is NULL.
  bool takes_nulls = false;
  /// Whether equal arguments can give different results. If not, the engine may call it once for
  /// many rows, and with constants while planning.
  bool is_volatile = false;
};

/// \brief What an aggregate has seen of one group's rows.
class BOWSTRING_API AggregateState {
 public:
  virtual ~AggregateState();

  /// \brief Add rows, with a column for each argument.
  virtual arrow::Status Update(const arrow::RecordBatch& rows) = 0;

  /// \brief Add the rows that another state of the same function has seen.
  virtual arrow::Status Merge(const AggregateState& other) = 0;

  /// \brief The result so far. There may have been no rows, and more may follow.
  virtual arrow::Result<std::shared_ptr<arrow::Scalar>> Finish() const = 0;
};

/// \brief A value for each group. It takes DISTINCT, FILTER, ORDER BY and OVER like any aggregate.
struct AggregateFunction {
  std::vector<std::shared_ptr<arrow::DataType>> argument_types{};
  std::shared_ptr<arrow::DataType> result_type{};
  /// A state that has seen no rows.
  std::function<std::unique_ptr<AggregateState>()> make_state{};
  /// Whether states get the rows that have a NULL argument.
  bool takes_nulls = false;
};

/// \brief A table in FROM, made from constants while the query is planned. The names of named
/// arguments are in lower case.
using TableFunction =
    std::function<arrow::Result<std::shared_ptr<TableProvider>>(const Parameters& arguments)>;

/// \brief An entry of docs/functions.md.
struct FunctionInfo {
  /// The function's name, then its aliases.
  std::vector<std::string> names;
  std::string signature;
  std::string description;
  /// Whether it is only written like a call, as COALESCE is.
  bool is_special_form = false;
};

BOWSTRING_API std::vector<FunctionInfo> BuiltInFunctions();

}  // namespace bowstring
