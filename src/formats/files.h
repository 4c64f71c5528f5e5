// Files as tables. Failures name the file.
#pragma once

#include <memory>
#include <optional>
#include <string>

#include <arrow/io/type_fwd.h>

#include "logical/table_provider.h"

namespace bowstring {

using ProviderPtr = std::shared_ptr<const TableProvider>;

struct CsvOptions {
  // Nothing means whichever of , ; tab and | the first line has most of.
  std::optional<char> delimiter;
  bool header = true;
  // Lines to pass over before the header.
  int skip = 0;
  bool all_varchar = false;
};

// Reads the whole file, as a column's type depends on all its values.
Result<ProviderPtr> OpenCsv(const std::string& path, const CsvOptions& options = {});

Result<ProviderPtr> OpenParquet(const std::string& path);

// Chooses the format by the file's extension.
Result<ProviderPtr> OpenFile(const std::string& path);

Result<std::shared_ptr<arrow::io::RandomAccessFile>> OpenForReading(const std::string& path);

// A library's failure to read a file, as invalid_file unless the system is to blame.
Status CannotRead(const std::string& path, const Status& cause);

}  // namespace bowstring
