// Making one schema for files that state their own types, as Parquet and Arrow IPC files do.
#pragma once

#include "formats/readers.h"

namespace bowstring {

using TypedFileOpener = Result<TypedFile> (*)(const InputFile&);

// Opens the files in parallel, matches their columns by name, and widens the types to common ones.
// The error, if there is one, is that of the first file in the list that has any.
//
// The opened files are kept for the scans, so that each footer is read once. They may take a
// sixteenth of the memory limit and at most 256 MiB; a scan opens the others again.
Result<FileSet> OpenTypedFiles(const ReadRequest& request, TypedFileOpener open);

// The same where the schema is known already. No file is opened before a scan comes to it.
FileSet WithKnownSchema(std::vector<InputFile> files, std::shared_ptr<arrow::Schema> schema,
                        TypedFileOpener open);

}  // namespace bowstring
