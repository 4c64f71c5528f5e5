#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include <arrow/result.h>
#include <arrow/type_fwd.h>

#include "bowstring/export.h"

namespace bowstring {

/// \brief The identity of a column within a plan. Names can clash; ids cannot.
enum class ColumnId : uint64_t {};

/// \brief An id that no other column in this process has.
BOWSTRING_API ColumnId NewColumnId();

/// \brief The relation that a column belongs to. An alias has no catalog and no schema.
struct Qualifier {
  std::string catalog{};
  std::string schema{};
  std::string table{};
  /// For the engine's own use: for an alias, the name that it hides, if there was one.
  std::string hides{};

  bool operator==(const Qualifier&) const = default;
};

class LogicalType;
struct ColumnOrigin;

/// \brief An Arrow field with a qualifier and an id. Immutable and cheap to copy.
class BOWSTRING_API SQLField {
 public:
  /// \brief For the engine's own use: what decides, beyond its name, which references reach it.
  struct Reach {
    /// Equal for the columns of one relation, among which exact spelling breaks a tie.
    uint64_t relation = 0;
    /// A side of a USING key: left out of `*`, and not matched by a bare name.
    bool needs_qualifier = false;
    /// The DataFrame columns that this one continues.
    std::shared_ptr<const ColumnOrigin> origin{};
  };

  explicit SQLField(std::shared_ptr<arrow::Field> field,
                    std::shared_ptr<const Qualifier> qualifier = nullptr,
                    ColumnId id = NewColumnId());
  SQLField(const SQLField& other) noexcept;
  SQLField(SQLField&& other) noexcept;
  SQLField& operator=(const SQLField& other) noexcept;
  SQLField& operator=(SQLField&& other) noexcept;
  ~SQLField();

  /// \brief For the engine's own use: a new column that no name can reach.
  static SQLField Unnamed(const LogicalType& type);

  const std::shared_ptr<arrow::Field>& field() const { return field_; }
  const std::string& name() const;
  /// \brief The declared Arrow type.
  const std::shared_ptr<arrow::DataType>& type() const;
  /// \brief For the engine's own use: the SQL type that this stands for.
  LogicalType logical_type() const;
  /// \brief Null if the column has no qualifier.
  const std::shared_ptr<const Qualifier>& qualifier() const { return qualifier_; }
  ColumnId id() const { return id_; }

  /// \brief The name after its table or alias, as SQL would spell it: `t1.id`.
  std::string QualifiedName() const;

  SQLField WithId(ColumnId id) const;
  SQLField WithField(std::shared_ptr<arrow::Field> field) const;
  SQLField WithQualifier(std::shared_ptr<const Qualifier> qualifier) const;

  /// \brief For the engine's own use.
  const Reach& reach() const { return reach_; }
  SQLField WithReach(Reach reach) const;

 private:
  std::shared_ptr<arrow::Field> field_;
  std::shared_ptr<const Qualifier> qualifier_;
  ColumnId id_;
  Reach reach_;
};

/// \brief A list of SQLFields with lookup by name. Immutable and cheap to copy.
///
///     SQLSchema both = SQLSchema::FromArrow(*a, {.table = "t1"})
///                          .Concat(SQLSchema::FromArrow(*b, {.table = "t2"}));
///     both.Find("t2.id");  // its position
///     both.Find("id");     // ambiguous_column
class BOWSTRING_API SQLSchema {
 public:
  SQLSchema();
  explicit SQLSchema(std::vector<SQLField> fields,
                     std::shared_ptr<const arrow::KeyValueMetadata> metadata = nullptr);

  /// \brief The fields as one relation, with new ids. Metadata is kept.
  static SQLSchema FromArrow(const arrow::Schema& schema, Qualifier qualifier = {});

  /// \brief Without qualifiers, so names may repeat. Metadata is kept.
  std::shared_ptr<arrow::Schema> ToArrow() const;

  const std::vector<SQLField>& fields() const;
  int num_fields() const;
  const SQLField& field(int index) const;
  const std::shared_ptr<const arrow::KeyValueMetadata>& metadata() const;

  /// \brief These fields, then the other's, as after a join.
  SQLSchema Concat(const SQLSchema& other) const;

  /// \brief The position of the one column that a dotted, possibly quoted name refers to. Fails
  /// with `ambiguous_column`, `unknown_column` or `unknown_table`. Takes constant time.
  arrow::Result<int> Find(std::string_view name) const;

  /// \brief The positions of all columns whose own name is `name` in any case.
  std::span<const int> IndicesNamed(std::string_view name) const;

  /// \brief The position of the column with this id, or -1. Takes constant time.
  int IndexOf(ColumnId id) const;

 private:
  struct Impl;
  std::shared_ptr<const Impl> impl_;
};

}  // namespace bowstring
