#include "io/data_files.h"

#include <arrow/filesystem/filesystem.h>
#include <re2/re2.h>

#include "common/identifier.h"

namespace bowstring {
namespace {

bool IsNote(const std::string& name) {
  static const RE2 note(
      R"((AUTHORS|NOTICE|COPYING|CHANGES|TODO|(MD5|SHA\d*)SUMS)(\.txt)?|Makefile|Dockerfile)"
      R"(|(?i:(readme|licen[cs]e|changelog)(\.txt)?|thumbs\.db)"
      R"(|.*\.(md|rst|html?|pdf|docx?|pptx?|png|jpe?g|gif|svg|ya?ml|toml|ini|cfg|conf|properties)"
      R"(|py|ipynb|r|sql|sh|crc|md5|sha\d*|sig|lock|dvc|avsc|proto)))");
  return RE2::FullMatch(name, note);
}

}  // namespace

std::optional<FileFormat> DataFormatOfName(const std::string& path,
                                           std::optional<FileFormat> among) {
  const std::optional<FileFormat> format = FormatOfName(path);
  if (format == FileFormat::kXlsx && among != FileFormat::kXlsx) return std::nullopt;
  return FoldCase(path).ends_with(".txt") ? std::nullopt : format;
}

bool IsHiddenName(const std::string& name) {
  return name.starts_with('.') || (name.starts_with('_') && name.find('=') == std::string::npos);
}

bool IsOfficeLockFile(const std::string& name) {
  return name.starts_with("~$") && FormatOfName(name) == FileFormat::kXlsx;
}

FileRole RoleOf(const arrow::fs::FileInfo& file, std::optional<FileFormat> format) {
  const std::string name = file.base_name();
  if (IsNote(name)) return FileRole::kOther;
  if (!format || DataFormatOfName(name, format)) return FileRole::kData;
  // Such as part-0001.
  if (name.find('.') == std::string::npos && FoldCase(name) == name) return FileRole::kData;
  const bool is_prose = name.ends_with(".txt") || name.ends_with(".log");
  if (is_prose && (!IsText(*format) || EqualsIgnoreCase(name, "notes.txt")))
    return FileRole::kOther;
  return file.size() == 0 ? FileRole::kOther : FileRole::kUnclear;
}

}  // namespace bowstring
