// The limits on what a file may hold. docs/limits.md lists these.
#pragma once

#include <cstddef>
#include <cstdint>

#include <arrow/type_fwd.h>

#include "common/error.h"

namespace bowstring {

// Of a CSV row or a JSON record, in bytes.
inline constexpr size_t kLongestRecord = 256 << 20;
// Of a metadata file or a manifest once it is decompressed, in bytes.
inline constexpr size_t kLargestIcebergMetadata = 512 << 20;
inline constexpr size_t kMostFileColumns = 100'000;
// Lists, structs and maps within one another, in a column of any format.
inline constexpr int kDeepestFileType = 64;

// A part of a workbook that is not small may inflate only so many times. Sheets do about 10 times.
inline constexpr int64_t kSmallWorkbookPart = 32 << 20;
inline constexpr int64_t kMostWorkbookInflation = 200;
inline constexpr size_t kMostXmlParserBytes = 8 << 20;
// In bytes. Excel allows 32,767 characters.
inline constexpr size_t kLongestSheetCell = 1 << 20;
// Of sheets, of styles, or of merged areas.
inline constexpr size_t kMostWorkbookEntries = 1'000'000;
// Empty cells and merged ones take no room in the file. A table with more cells than this must have
// a value in one of every kSparsestSheet.
inline constexpr uint64_t kMostUnstoredCells = 50'000'000;
inline constexpr uint64_t kSparsestSheet = 1'000;

// These do not name the file. CannotRead does.
Status TooManyFileColumns();
Status FileTypeTooDeep();
Status CheckWorkbookEntries(size_t count);
Status CheckFileSchema(const arrow::Schema& schema);

}  // namespace bowstring
