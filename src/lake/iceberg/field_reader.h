// Reading a few fields of a data file or a delete file from end to end, for applying deletes.
#pragma once

#include <functional>
#include <vector>

#include "lake/iceberg/content_files.h"

namespace bowstring::iceberg {

class FieldReader {
 public:
  // Each column is a field, or leads to one as ColumnReducedTo makes it.
  FieldReader(LakeFields columns, const std::vector<int>& ids);

  // The fields with these ids, which the table may have dropped since.
  static Result<FieldReader> OfTable(const TableMetadata& table, const std::vector<int>& ids);

  std::vector<LogicalType> types() const;

  // Gives `visit` each batch in order, with the position in the file of its first row. A delete
  // file must have every field, and one that a data file lacks is NULL.
  using Visitor = std::function<Status(const Batch&, int64_t first_row)>;
  Status Read(const ContentFile& file, const FileAccess& access, const TaskContext& query,
              const Visitor& visit) const;

 private:
  LakeFields optional_;
  LakeFields required_;
  std::vector<ColumnPath> paths_;
};

}  // namespace bowstring::iceberg
