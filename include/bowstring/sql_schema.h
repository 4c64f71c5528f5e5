#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include <arrow/result.h>
#include <arrow/type_fwd.h>

namespace bowstring {

/// \brief The identity of a column within a plan. Names can clash; ids cannot.
enum class ColumnId : uint64_t {};

/// \brief An id that no other column in this process has.
ColumnId NewColumnId();

/// \brief The relation that a column belongs to. An alias has only `table`; a computed column has
/// nothing.
struct Qualifier {
  std::string catalog;
  std::string schema;
  std::string table;

  bool operator==(const Qualifier&) const = default;
};

/// \brief An Arrow field with a qualifier and an id. Immutable and cheap to copy.
class SQLField {
 public:
  explicit SQLField(std::shared_ptr<arrow::Field> field,
                    std::shared_ptr<const Qualifier> qualifier = nullptr,
                    ColumnId id = NewColumnId());

  /// \brief A new column that the engine needs for itself, and that no name can reach.
  static SQLField Unnamed(std::shared_ptr<arrow::DataType> type);

  const std::shared_ptr<arrow::Field>& field() const { return field_; }
  const std::string& name() const;
  /// \brief The declared Arrow type.
  const std::shared_ptr<arrow::DataType>& type() const;
  /// \brief Null if the column has no qualifier.
  const std::shared_ptr<const Qualifier>& qualifier() const { return qualifier_; }
  ColumnId id() const { return id_; }

  /// \brief The same column under another id.
  SQLField WithId(ColumnId id) const;

 private:
  std::shared_ptr<arrow::Field> field_;
  std::shared_ptr<const Qualifier> qualifier_;
  ColumnId id_;
};

/// \brief A list of SQLFields with lookup by name. Immutable and cheap to copy.
class SQLSchema {
 public:
  SQLSchema();
  explicit SQLSchema(std::vector<SQLField> fields);

  const std::vector<SQLField>& fields() const;
  int num_fields() const;
  const SQLField& field(int index) const;

  /// \brief The position of the column with this id, or -1. Takes constant time.
  int IndexOf(ColumnId id) const;

 private:
  struct Impl;
  std::shared_ptr<const Impl> impl_;
};

}  // namespace bowstring
