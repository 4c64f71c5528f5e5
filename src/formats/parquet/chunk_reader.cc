// Page decoding. A column chunk is an optional dictionary page and then data pages. libparquet
// parses the page headers, and we decode the bodies that are PLAIN or dictionary-encoded. A data
// page has definition levels, which for a flat column say only which rows are NULL, and then the
// values of the other rows. A page is decoded whole into one vector, with the values spread to
// their rows. A dictionary-encoded page becomes a dictionary vector, which shares the entries.
//
// Reads only go forward. A page that ends before the first wanted row is passed over by its header,
// without being decompressed, which is what makes late materialization and the page index pay.
// libparquet reuses its buffer for the next page, so a decoded page must own its bytes. Every
// count, length and index comes from the file, and is checked before it is used.
#include "formats/parquet/chunk_reader.h"

#include <numeric>

#include "formats/parquet/snappy.h"
#include "io/file_pool.h"
#include "vector/compact.h"
#include "vector/take.h"

namespace bowstring {
namespace {

using parquet::Encoding;

size_t CountOnes(const Buffer& bytes) {
  return std::accumulate(bytes.as<uint8_t>(), bytes.as<uint8_t>() + bytes.size(), 0U);
}

// Moves the values of the rows that have one to their places, and gives the others `absent`.
// `from` may be `to`, and is read one past its last value.
template <typename T>
void Spread(const T* from, const Buffer& valid, T absent, T* to) {
  const uint8_t* has_value = valid.as<uint8_t>();
  for (size_t row = valid.size(), next = CountOnes(valid); row-- > 0;) {
    next -= has_value[row];
    const std::array<T, 2> either = {absent, from[next]};
    to[row] = either[has_value[row]];
  }
}

Vector WithNulls(const Vector& values, const Buffer& valid) {
  Vector spread = Vector::Uninitialized(values.type(), valid.size());
  VisitWidth(WidthOf(values.type()), [&]<typename T>() {
    Spread(values.values<T>(), valid, T{}, spread.mutable_values<T>());
  });
  spread.KeepAlive(values.heap());
  spread.SetValidity(valid);
  return spread;
}

}  // namespace

ChunkReader::ChunkReader(ColumnPages pages, const PlainDecoder& decoder)
    : pages_(std::move(pages)), decoder_(decoder) {
  pages_.reader->set_data_page_filter([this](const parquet::DataPageStats& page) {
    if (page.num_values < 0 || page_end_ + page.num_values > wanted_row_) return false;
    page_end_ += page.num_values;
    return true;
  });
}

std::optional<Vector> ChunkReader::Read(size_t offset, size_t size, std::optional<Selection> rows) {
  std::vector<Vector> slices;
  for (size_t done = 0, count = rows ? rows->size() : size; done < count;
       done += slices.back().size()) {
    const size_t first = offset + (rows ? (*rows)[done] : done);
    if (first >= page_end_ && !LoadPageWith(first)) return std::nullopt;
    const size_t page_begin = page_end_ - page_.size();
    if (!rows) {
      slices.push_back(page_.Slice(first - page_begin, std::min(page_end_ - first, count - done)));
      continue;
    }
    const Selection here(rows->begin() + static_cast<ptrdiff_t>(done),
                         std::ranges::lower_bound(*rows, page_end_ - offset));
    if (offset >= page_begin) {
      slices.push_back(Take(page_.Slice(offset - page_begin, page_end_ - offset), here));
    } else {
      std::vector<RowIndex> shifted(here.begin(), here.end());
      for (RowIndex& row : shifted) row -= page_begin - offset;
      slices.push_back(Take(page_, shifted));
    }
  }
  return JoinSlices(slices);
}

Vector ChunkReader::JoinSlices(std::span<const Vector> slices) const {
  const bool keeps_dictionary = slices[0].type() == PhysicalType::kString &&
                                std::ranges::all_of(slices, &Vector::is_dictionary);
  if (!keeps_dictionary) return Concatenate(slices);
  if (slices.size() == 1) return slices[0];
  std::vector<Vector> indices;
  for (const Vector& slice : slices)
    indices.push_back(Vector::Wrap(PhysicalType::kUInt32, slice.size(), slice.indices(), nullptr));
  const Vector all = Concatenate(indices);
  return Vector::Dictionary(entries_or_null_.value_or(*entries_), all.size(),
                            all.values<RowIndex>(), all.values_owner());
}

bool ChunkReader::LoadPageWith(size_t row) {
  wanted_row_ = row;
  while (row >= page_end_) {
    const std::shared_ptr<parquet::Page> page = pages_.reader->NextPage();
    if (page == nullptr) Corrupt("a column has fewer rows than its row group");
    if (page->type() == parquet::PageType::DICTIONARY_PAGE) {
      const auto& dictionary = static_cast<const parquet::DictionaryPage&>(*page);
      if (entries_ || dictionary.num_values() < 0) Corrupt("a column's dictionary is malformed");
      entries_ = decoder_.Decode(Decompress(Bytes(page->data(), page->size())), 0,
                                 dictionary.num_values());
      dictionary_bytes_ = EstimateBytes(*entries_);
    } else if (!LoadDataPage(static_cast<const parquet::DataPage&>(*page))) {
      return false;
    }
  }
  return true;
}

bool ChunkReader::LoadDataPage(const parquet::DataPage& page) {
  const bool is_indexed =
      page.encoding() == Encoding::RLE_DICTIONARY || page.encoding() == Encoding::PLAIN_DICTIONARY;
  if (!is_indexed && page.encoding() != Encoding::PLAIN) return false;
  if (pages_.is_optional && page.type() == parquet::PageType::DATA_PAGE &&
      static_cast<const parquet::DataPageV1&>(page).definition_level_encoding() != Encoding::RLE) {
    return false;
  }
  if (page.num_values() < 0) Corrupt("a page has a negative number of values");
  if (page.num_values() > pages_.rows) Corrupt("a page has more values than its row group");
  const size_t rows = page.num_values();
  // A few bytes can stand for any number of NULLs, or of one entry.
  const size_t width = is_indexed ? sizeof(RowIndex) : WidthOf(decoder_.type().physical());
  if (Status fits = CheckClaimedSize(static_cast<int64_t>(rows * width)); !fits.ok())
    throw Failure(std::move(fits));
  page_ = {};

  // The levels come first: in version 2 outside the compressed part, and in version 1 inside.
  Bytes data(page.data(), page.size());
  const auto take = [&](size_t size) {
    if (size > data.size()) Corrupt("a page's levels run past its end");
    return std::exchange(data, data.subspan(size)).first(size);
  };
  Bytes levels;
  const auto* v2 = page.type() == parquet::PageType::DATA_PAGE_V2
                       ? static_cast<const parquet::DataPageV2*>(&page)
                       : nullptr;
  if (v2 != nullptr) {
    take(v2->repetition_levels_byte_length());
    levels = take(v2->definition_levels_byte_length());
  }
  const Buffer body = Decompress(data, v2 == nullptr || v2->is_compressed());
  data = {body.as<uint8_t>(), body.size()};
  if (v2 == nullptr && pages_.is_optional) {
    uint32_t size = 0;
    std::memcpy(&size, take(sizeof(size)).data(), sizeof(size));
    levels = take(size);
  }

  const Buffer valid = DecodeLevels(levels, rows);
  if (is_indexed) {
    page_ = DecodeIndices(data, rows, valid);
  } else {
    page_ = decoder_.Decode(body, body.size() - data.size(), valid ? CountOnes(valid) : rows);
    if (valid) page_ = WithNulls(page_, valid);
  }
  const bool keeps_body = !is_indexed && page_.type() == PhysicalType::kString;
  // If the library has decompressed the page, it keeps that buffer.
  const size_t kept = (pages_.in_snappy ? 0 : page.size()) + (keeps_body ? body.size() : 0);
  page_bytes_ = std::max(page_bytes_, kept + (rows * width));
  loading_bytes_ = std::max<size_t>(loading_bytes_, page.size());
  page_end_ += rows;
  return true;
}

// The reader reuses its buffer for the next page, so even plain bytes are copied.
Buffer ChunkReader::Decompress(Bytes stored, bool is_compressed) const {
  if (pages_.in_snappy && is_compressed && !stored.empty()) return DecompressSnappy(stored);
  return Buffer::Copy(stored.data(), stored.size());
}

// A byte for each row, or nothing if no row is NULL.
Buffer ChunkReader::DecodeLevels(Bytes levels, size_t rows) const {
  if (!pages_.is_optional || IsAllOnes(levels, rows)) return {};
  const Buffer wide = Buffer::Of<uint32_t>(rows);
  if (DecodeRle(levels, 1, rows, wide.as<uint32_t>()) > 1)
    Corrupt("a page has a level that is out of range");
  const Buffer valid = Buffer::Allocate(rows);
  std::copy_n(wide.as<uint32_t>(), rows, valid.as<uint8_t>());
  return std::memchr(valid.as<void>(), 0, rows) != nullptr ? valid : Buffer();
}

Vector ChunkReader::DecodeIndices(Bytes data, size_t rows, const Buffer& valid) {
  if (!entries_) Corrupt("a page needs a dictionary that its column lacks");
  const size_t count = valid ? CountOnes(valid) : rows;
  const Buffer indices = Buffer::Of<RowIndex>(rows);
  if (count > 0 && (data.empty() || DecodeRle(data.subspan(1), data[0], count,
                                              indices.as<RowIndex>()) >= entries_->size())) {
    Corrupt("a page has an index that is not in its dictionary");
  }
  if (valid) {
    if (!entries_or_null_)
      entries_or_null_ = Concatenate(std::array{*entries_, Vector::Nulls(decoder_.type(), 1)});
    Spread<RowIndex>(indices.as<RowIndex>(), valid, entries_->size(), indices.as<RowIndex>());
  }
  return Vector::Dictionary(entries_or_null_.value_or(*entries_), rows, indices.as<RowIndex>(),
                            indices.owner());
}

}  // namespace bowstring
