// Which format some files are of, and which reader that takes.
#pragma once

#include <optional>
#include <vector>

#include "formats/readers.h"
#include "io/listing.h"
#include "tables/typed_files.h"

namespace bowstring {

// The format that the files' names tell of, if any does. Fails if they tell of several.
Result<std::optional<FileFormat>> FormatOfNames(const std::vector<ListedFile>& files);

// By the file's first bytes, and where those leave doubt by the format that it is `named` as.
Result<FileFormat> FormatOfContent(const InputFile& file, std::optional<FileFormat> named);

// Takes the format's own options.
FormatReader ReaderOf(FileFormat format, OptionReader* options);

// For a format whose files state their types.
TypedFileOpener OpenerOf(FileFormat format);

}  // namespace bowstring
