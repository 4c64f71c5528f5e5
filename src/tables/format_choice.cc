#include "tables/format_choice.h"

#include "common/identifier.h"
#include "formats/text/transcoder.h"

namespace bowstring {

Result<FileFormat> FormatOfContent(const InputFile& file, std::optional<FileFormat> named) {
  // Only the end of such a file has been fetched.
  if (file.is_remote() && named == FileFormat::kParquet) return FileFormat::kParquet;
  ASSIGN_OR_RETURN(std::string start, file.ReadStart(1024));
  if (const auto magic = FormatOfMagic(start)) return *magic;
  // Many a program exports CSV under the name of a workbook.
  if (named == FileFormat::kXlsx) named.reset();
  const bool is_binary =
      start.find({"\0\0", 2}) != std::string::npos && WideEncodingOf(start).empty();
  if (is_binary && !named) {
    return Error(ErrorCode::kNotSupported, QuoteString(file.name()),
                 " is not CSV, JSON, Parquet, Arrow IPC or an Excel workbook")
        .ToStatus();
  }
  if (named) return *named;
  std::erase_if(start, [](char c) { return c <= ' '; });
  return start.starts_with('{') || start.starts_with("[{") ? FileFormat::kJson : FileFormat::kCsv;
}

Result<std::optional<FileFormat>> FormatOfNames(const std::vector<ListedFile>& files) {
  std::optional<FileFormat> named;
  std::string first;
  for (const ListedFile& other : files) {
    const std::optional<FileFormat> own = FormatOfName(other.file.name());
    if (!named) {
      named = own;
      first = other.file.name();
    } else if (own && FamilyName(*own) != FamilyName(*named)) {
      return Error(ErrorCode::kAmbiguousFile, QuoteString(first), " and ",
                   QuoteString(other.file.name()), " are of different formats")
          .Hint("use a glob such as '*.", ExtensionOf(*named), "'")
          .ToStatus();
    }
  }
  return named;
}

TypedFileOpener OpenerOf(FileFormat format) {
  return format == FileFormat::kParquet ? OpenParquet : OpenIpc;
}

FormatReader ReaderOf(FileFormat format, OptionReader* options) {
  switch (format) {
    case FileFormat::kCsv:
    case FileFormat::kTsv:
      return CsvReader(options, format == FileFormat::kTsv);
    case FileFormat::kJson:
    case FileFormat::kJsonLines:
      return JsonReader(options);
    case FileFormat::kXlsx:
      return ExcelReader(options);
    case FileFormat::kParquet:
    case FileFormat::kIpcFile:
    case FileFormat::kIpcStream:
      break;
  }
  return [format](const ReadRequest& request) { return OpenTypedFiles(request, OpenerOf(format)); };
}

}  // namespace bowstring
