// A pass over all of a sheet's data, which finds its extent and the types of its cells. A sheet has
// at most a million rows, so nothing need be guessed from a sample.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "formats/excel/sheet_start.h"
#include "types/logical_type.h"

namespace bowstring {

// The types that the cells of a column have.
class CellTypes {
 public:
  void Add(const SheetCell& cell);
  void Merge(const CellTypes& other);

  // The narrowest type that loses no value.
  LogicalType Common() const;

 private:
  // A bit for each CellType.
  unsigned seen_ = 0;
  // Whether DOUBLE would round one.
  bool has_long_integer_ = false;
};

struct SurveyedColumn {
  CellTypes types;
  // The first row in which it has a formula that has not been computed.
  std::optional<uint32_t> uncomputed_row;
};

struct SheetLayout {
  std::shared_ptr<const SheetSource> source;
  // The rows of data are from `first_row` up to `end_row`.
  uint32_t first_row = 0;
  uint32_t end_row = 0;
  uint32_t first_column = 0;
  // One of each for every column from `first_column` on.
  std::vector<std::string> names{};
  std::vector<SurveyedColumn> columns{};
};

Result<SheetLayout> SurveySheet(const SheetStart& start, const DeclaredColumns& declared,
                                const TaskContext& query);

}  // namespace bowstring
