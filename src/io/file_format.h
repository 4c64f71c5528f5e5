// Telling formats and compressions apart, by a file's name and by its first bytes.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include <arrow/util/type_fwd.h>

namespace bowstring {

// The text formats come first.
enum class FileFormat : uint8_t {
  kCsv,
  kTsv,
  kJson,
  kJsonLines,
  kParquet,
  kIpcFile,
  kIpcStream,
  kXlsx
};

inline bool IsText(FileFormat format) { return format < FileFormat::kParquet; }

using Compression = arrow::Compression::type;

// As messages name it. Formats that one reader takes have one name.
std::string_view FamilyName(FileFormat format);
// The usual one, without its dot.
std::string_view ExtensionOf(FileFormat format);

// By any of its extensions.
std::optional<FileFormat> FormatNamed(std::string_view name);
std::vector<std::string> FormatExtensions();

// Looks past .gz and .zst.
std::optional<FileFormat> FormatOfName(const std::string& path);
// That of Microsoft's compound files, such as .xls and encrypted workbooks.
inline constexpr std::string_view kCompoundFileMagic = "\xD0\xCF\x11\xE0";

// Only the binary formats announce themselves. Any zip archive or compound file counts as Excel's,
// whose reader says what else it is.
std::optional<FileFormat> FormatOfMagic(std::string_view start);

Compression CompressionOfName(const std::string& path);
Compression CompressionOfMagic(std::string_view start);

// The file's name without the extensions of its format and compression.
std::string StemOf(const std::string& path);

}  // namespace bowstring
