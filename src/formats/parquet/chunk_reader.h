// Reading one flat column of one row group, page by page.
#pragma once

#include <memory>
#include <optional>

#include <parquet/column_page.h>
#include <parquet/column_reader.h>

#include "formats/parquet/plain.h"

namespace bowstring {

struct ColumnPages {
  std::unique_ptr<parquet::PageReader> reader;
  bool is_optional;
  // Whether the reader leaves the pages compressed.
  bool in_snappy;
  // Of the row group.
  int64_t rows = INT64_MAX;
};

// A page is decompressed only if some row of it is asked for. Strings keep their dictionary.
class ChunkReader {
 public:
  ChunkReader(ColumnPages pages, const PlainDecoder& decoder);
  ChunkReader(const ChunkReader&) = delete;
  ChunkReader& operator=(const ChunkReader&) = delete;
  ~ChunkReader() = default;

  // Rows [offset, offset + size), or `rows` of those. Each call is for later rows than the last.
  // Nothing at a page in an encoding that is left to Arrow. Throws if the file is corrupt.
  std::optional<Vector> Read(size_t offset, size_t size, std::optional<Selection> rows);

  // The most that a page and the dictionary have taken.
  size_t bytes() const { return dictionary_bytes_ + page_bytes_; }
  // The most that it has needed besides, while it loaded a page.
  size_t loading_bytes() const { return loading_bytes_; }

 private:
  bool LoadPageWith(size_t row);
  bool LoadDataPage(const parquet::DataPage& page);
  Buffer Decompress(Bytes stored, bool is_compressed = true) const;
  Buffer DecodeLevels(Bytes levels, size_t rows) const;
  Vector DecodeIndices(Bytes data, size_t rows, const Buffer& valid);
  Vector JoinSlices(std::span<const Vector> slices) const;

  ColumnPages pages_;
  const PlainDecoder& decoder_;
  std::optional<Vector> entries_;
  // The entries and then a NULL, once a page has needed that.
  std::optional<Vector> entries_or_null_;
  // The page in hand is rows [page_end_ - page_.size(), page_end_).
  Vector page_;
  size_t page_end_ = 0;
  size_t wanted_row_ = 0;
  size_t dictionary_bytes_ = 0;
  size_t page_bytes_ = 0;
  size_t loading_bytes_ = 0;
};

}  // namespace bowstring
