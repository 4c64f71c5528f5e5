// The readers of each format. The files that are named beside them make the schemas.
#pragma once

#include "formats/file_set.h"

namespace bowstring {

// These infer one schema from a sample of all the files. Each takes the options that it knows.
FormatReader CsvReader(OptionReader* options, bool prefers_tabs);  // csv/table.cc
FormatReader JsonReader(OptionReader* options);                    // json/table.cc

// It reads all cells to find the types, unless another process has, and `known` is its schema.
FormatReader ExcelReader(OptionReader* options,  // excel/table.cc
                         std::shared_ptr<arrow::Schema> known = nullptr);

// A file that states its own types. It holds no open descriptor.
struct TypedFile {
  TablePtr table;
  // About how much memory the table keeps.
  size_t bytes = 0;
};

Result<TypedFile> OpenParquet(const InputFile& file);  // parquet/parquet_file.cc
Result<TypedFile> OpenIpc(const InputFile& file);      // ipc.cc

}  // namespace bowstring
