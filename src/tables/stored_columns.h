// Fitting new rows to the columns of the files that they join. Most readers take a folder's schema
// from one of its files, so all must agree.
#pragma once

#include <memory>
#include <string>

#include <arrow/type_fwd.h>

#include "bowstring/file_options.h"
#include "io/file_access.h"
#include "io/file_format.h"
#include "io/folder_files.h"

namespace bowstring {

// A data file in the folder, and how new files are written.
struct ExistingFile {
  const FolderFile& file;
  FileFormat format;
  const FileOptions& write_options;
  const FileAccess& access;
};

Result<bool> HasRows(const ExistingFile& existing);

// The columns of `rows` as they are to be written: in the file's order, spelling and types, and
// then the keys, as `keys` spells them. Fails unless the names are the same and no value changes.
Result<std::shared_ptr<arrow::Schema>> FitColumns(const arrow::Schema& rows,
                                                  const std::vector<std::string>& keys,
                                                  const ExistingFile& existing);

// `rows` under a schema that FitColumns gave. It outlives the result.
Result<std::shared_ptr<arrow::RecordBatchReader>> AsStored(arrow::RecordBatchReader* rows,
                                                           std::shared_ptr<arrow::Schema> stored);

}  // namespace bowstring
