#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include <arrow/result.h>
#include <arrow/type_fwd.h>

#include "bowstring/export.h"

namespace bowstring {

/// \brief Something true of every row that a query wants. Values are not null, and have the
/// column's type, or for a dictionary or an extension type that of its values.
struct ColumnFilter {
  /// A position in the provider's schema.
  int column = 0;
  /// Inclusive, in SQL's order, where NaN is greatest. Null for no bound.
  std::shared_ptr<arrow::Scalar> min{};
  std::shared_ptr<arrow::Scalar> max{};
  /// If not empty, the value is one of these.
  std::vector<std::shared_ptr<arrow::Scalar>> one_of{};
  /// Whether the rows where the column is NULL are wanted as well.
  bool keeps_nulls = false;
};

/// \brief What a query needs of a table. Filters and the limit may be used to skip rows, or be
/// ignored: the engine tests and counts the rows that it gets.
struct ScanRequest {
  /// Positions in the provider's schema. With none, only the number of rows matters.
  std::vector<int> columns{};
  /// Those columns' fields.
  std::shared_ptr<arrow::Schema> schema{};
  /// From the query's conditions, and from the keys of the tables that this one is joined to.
  std::vector<ColumnFilter> filters{};
  /// No row after this many is wanted. Never set together with filters.
  std::optional<int64_t> limit{};
};

/// \brief Estimates, for ordering joins. No answer depends on them.
struct TableStatistics {
  struct Column {
    std::shared_ptr<arrow::Scalar> min{};
    std::shared_ptr<arrow::Scalar> max{};
    std::optional<int64_t> distinct_count{};
  };

  std::optional<int64_t> rows{};
  /// By position in the schema.
  std::map<int, Column> columns{};
};

/// \brief A table that the program supplies. Several threads may call it at once.
///
/// A failure or an exception of any method, or rows of other columns than were asked for, fail
/// the query with `extension_failed`.
class BOWSTRING_API TableProvider {
 public:
  /// \brief Opens one of the streams that make up the table. Called at most once, on any thread.
  using Partition = std::function<arrow::Result<std::shared_ptr<arrow::RecordBatchReader>>()>;

  virtual ~TableProvider();

  /// \brief A provider of Arrow data, for a catalog or a table function to return.
  static std::shared_ptr<TableProvider> FromArrow(std::shared_ptr<arrow::Table> table);

  /// \brief Always the same.
  virtual std::shared_ptr<arrow::Schema> schema() const = 0;

  /// \brief Batches with the request's schema, or else with the whole table's. Called for each
  /// use of the table in a query that runs. One thread at a time reads the reader.
  virtual arrow::Result<std::shared_ptr<arrow::RecordBatchReader>> Scan(
      const ScanRequest& request) const;

  /// \brief Asked for at most once for each plan.
  virtual TableStatistics statistics() const { return {}; }

  /// \brief Override this in place of `Scan` to give several streams, which are read in parallel.
  /// The table's rows are those of the first, then those of the second, and so on. Each thread
  /// has one open at a time. `request` stays valid for as long as they and their readers exist.
  virtual arrow::Result<std::vector<Partition>> ScanPartitions(const ScanRequest& request) const;
};

/// \brief Schemas and tables that are looked up only when a query names them. SQL cannot change
/// them. Several threads may call it at once.
class BOWSTRING_API CatalogProvider {
 public:
  struct TableName {
    /// "public" for a table that is written `catalog.table`.
    std::string schema;
    std::string table;
  };

  virtual ~CatalogProvider();

  /// \brief The table, or null if there is none. It is asked first with the query's spelling, and
  /// then with that of the one entry of `ListTables` that differs only in case.
  virtual arrow::Result<std::shared_ptr<TableProvider>> FindTable(const TableName& name) const = 0;

  /// \brief For SHOW TABLES, information_schema and suggestions.
  virtual arrow::Result<std::vector<TableName>> ListTables() const {
    return std::vector<TableName>();
  }
};

}  // namespace bowstring
