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

// Is given the folder for the attempts and the schema of their files. Gives each piece's receipt.
using RunWriters = std::function<Result<arrow::BufferVector>(
    const std::string&, const std::shared_ptr<arrow::Schema>&)>;

// The client's part.
Status WriteByPieces(const FileWriter& writer, const std::shared_ptr<arrow::Schema>& schema,
                     const RunWriters& run);

}  // namespace bowstring
