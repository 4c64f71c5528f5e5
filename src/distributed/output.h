// Files that workers write. Every run of a piece has a hidden folder of its own, and the client
// moves into place the files of just the runs that it was told of, so a retry duplicates nothing.
#pragma once

#include <functional>
#include <memory>

#include "distributed/wire/fragment.h"
#include "tables/file_writer.h"

namespace bowstring {

// The worker's part. It gives a receipt.
Result<std::shared_ptr<arrow::Buffer>> WriteAttempt(const Fragment::Target& target,
                                                    const FileAccess& access,
                                                    arrow::RecordBatchReader* rows);

// Otherwise it is a folder.
bool WritesOneFile(const FileWriter& writer);

// The client's part. `run` is given the folder for the attempts, and gives each piece's receipt.
Status WriteByPieces(const FileWriter& writer,
                     const std::function<Result<arrow::BufferVector>(const std::string&)>& run);

}  // namespace bowstring
