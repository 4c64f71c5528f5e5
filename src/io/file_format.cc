#include "io/file_format.h"

#include <array>
#include <filesystem>

#include "common/collections.h"
#include "common/identifier.h"
#include "io/paths.h"

namespace bowstring {
namespace {

using enum FileFormat;
using Extension = std::pair<std::string_view, FileFormat>;

constexpr auto kExtensions = std::to_array<Extension>({
    {"csv", kCsv},
    {"txt", kCsv},
    {"tsv", kTsv},
    {"tab", kTsv},
    {"json", kJson},
    {"jsonl", kJsonLines},
    {"ndjson", kJsonLines},
    {"parquet", kParquet},
    {"parq", kParquet},
    {"pq", kParquet},
    {"arrow", kIpcFile},
    {"feather", kIpcFile},
    {"ipc", kIpcFile},
    {"arrows", kIpcStream},
    {"xlsx", kXlsx},
    {"xlsm", kXlsx},
});

std::string LastExtension(const std::filesystem::path& path) {
  const std::string extension = path.extension().string();
  return extension.empty() ? "" : FoldCase(extension.substr(1));
}

std::filesystem::path WithoutCompression(const std::string& name) {
  const std::filesystem::path path = WithoutQuery(name);
  return CompressionOfName(path) == Compression::UNCOMPRESSED ? path : path.stem();
}

}  // namespace

std::string_view FamilyName(FileFormat format) {
  switch (format) {
    case kCsv:
    case kTsv:
      return "CSV";
    case kJson:
    case kJsonLines:
      return "JSON";
    case kParquet:
      return "Parquet";
    case kXlsx:
      return "Excel";
    case kIpcFile:
    case kIpcStream:
      break;
  }
  return "Arrow IPC";
}

std::string_view ExtensionOf(FileFormat format) {
  return std::ranges::find(kExtensions, format, &Extension::second)->first;
}

std::optional<FileFormat> FormatNamed(std::string_view name) {
  const auto* found = std::ranges::find(kExtensions, name, &Extension::first);
  return found != kExtensions.end() ? std::optional(found->second) : std::nullopt;
}

std::vector<std::string> FormatExtensions() {
  return Map(kExtensions, [](const Extension& e) { return std::string(e.first); });
}

std::optional<FileFormat> FormatOfName(const std::string& path) {
  return FormatNamed(LastExtension(WithoutCompression(path)));
}

std::optional<FileFormat> FormatOfMagic(std::string_view start) {
  // A Parquet file goes on with a Thrift field, where a CSV header would have text.
  if (start.starts_with("PAR1") && start.size() > 4 && (start[4] & 0xF0) == 0x10) return kParquet;
  if (start.starts_with({"ARROW1\0", 7})) return kIpcFile;
  if (start.starts_with("\xFF\xFF\xFF\xFF")) return kIpcStream;
  if (start.starts_with("PK\x03\x04") || start.starts_with(kCompoundFileMagic)) return kXlsx;
  return std::nullopt;
}

Compression CompressionOfName(const std::string& path) {
  const std::string extension = LastExtension(WithoutQuery(path));
  if (extension == "gz" || extension == "gzip") return Compression::GZIP;
  return extension == "zst" || extension == "zstd" ? Compression::ZSTD : Compression::UNCOMPRESSED;
}

Compression CompressionOfMagic(std::string_view start) {
  if (start.starts_with("\x1F\x8B")) return Compression::GZIP;
  return start.starts_with("\x28\xB5\x2F\xFD") ? Compression::ZSTD : Compression::UNCOMPRESSED;
}

std::string StemOf(const std::string& path) { return WithoutCompression(path).stem().string(); }

}  // namespace bowstring
