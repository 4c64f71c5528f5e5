// The statistics that the log has of each data file.
#pragma once

#include <functional>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "lake/lake_field.h"
#include "plan/scan_spec.h"

namespace bowstring::delta {

std::optional<size_t> RecordedRows(const std::string& statistics);

// False only if they show that no row meets the constraint. Damaged statistics show nothing.
bool MayHold(const std::string& statistics, const LakeField& column, const ColumnPath& path,
             const ColumnConstraint& constraint);

// Makes them for a new file.
class StatisticsBuilder {
 public:
  // The columns are those that the file has, and must outlive this. It records only the first
  // `most` of the fields that are not nested.
  StatisticsBuilder(const LakeFields& columns, size_t most);

  void Add(const Batch& rows);
  size_t rows() const { return rows_; }
  std::string ToJson() const;

 private:
  struct Leaf {
    ColumnPath path;
    size_t nulls = 0;
    std::optional<Value> min{};
    std::optional<Value> max{};
  };

  // Gives JSON, or an empty text for none.
  using LeafWriter = std::function<std::string(const Leaf&)>;

  void AddLeaves(const LakeField& field, ColumnPath path);
  std::string ObjectOf(const LakeFields& fields, const LeafWriter& write) const;

  const LakeFields& columns_;
  // How many more fields can be recorded.
  size_t room_;
  std::map<const LakeField*, Leaf> leaves_;
  size_t rows_ = 0;
};

// A date or a timestamp as ISO 8601 spells it. Nothing outside the years 1 to 9999, which not every
// reader takes.
std::optional<std::string> IsoText(const Value& value);

}  // namespace bowstring::delta
