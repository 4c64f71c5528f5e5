// The readers of each format. Each takes the options that it knows.
#pragma once

#include "formats/file_set.h"

namespace bowstring {

FormatReader CsvReader(OptionReader* options, bool prefers_tabs);  // csv/table.cc
FormatReader JsonReader(OptionReader* options);                    // json/table.cc

Result<TablePtr> OpenParquet(const InputFile& file);  // parquet/parquet_file.cc
Result<TablePtr> OpenIpc(const InputFile& file);      // ipc.cc

}  // namespace bowstring
