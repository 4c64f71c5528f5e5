#include "formats/parquet/page_levels.h"

#include <cstring>
#include <utility>

#include "formats/parquet/snappy.h"

namespace bowstring {
namespace {

Bytes TakeBytes(Bytes* data, size_t size) {
  if (size > data->size()) Corrupt("a page ends too soon");
  return std::exchange(*data, data->subspan(size)).first(size);
}

size_t TakeNumber(Bytes* data, size_t bytes) {
  uint32_t number = 0;
  std::memcpy(&number, TakeBytes(data, bytes).data(), bytes);
  return number;
}

}  // namespace

Bytes TakeSized(Bytes* data) { return TakeBytes(data, TakeNumber(data, sizeof(uint32_t))); }

bool HasHybridLevels(const parquet::DataPage& page, FieldLevels leaf) {
  if (page.type() == parquet::PageType::DATA_PAGE_V2) return true;
  const auto& v1 = static_cast<const parquet::DataPageV1&>(page);
  return (leaf.repetition == 0 || v1.repetition_level_encoding() == parquet::Encoding::RLE) &&
         (leaf.has_value == 0 || v1.definition_level_encoding() == parquet::Encoding::RLE);
}

PageLevels TakeLevels(const parquet::DataPage& page, FieldLevels leaf, Bytes* data) {
  if (page.type() == parquet::PageType::DATA_PAGE_V2) {
    const auto& v2 = static_cast<const parquet::DataPageV2&>(page);
    return {TakeBytes(data, v2.repetition_levels_byte_length()),
            TakeBytes(data, v2.definition_levels_byte_length())};
  }
  return {leaf.repetition > 0 ? TakeSized(data) : Bytes(),
          leaf.has_value > 0 ? TakeSized(data) : Bytes()};
}

PageLevels PeekLevels(const parquet::DataPage& page, FieldLevels leaf, bool in_snappy) {
  const Bytes stored(page.data(), page.size());
  Bytes data = stored;
  if (!in_snappy || stored.empty() || page.type() == parquet::PageType::DATA_PAGE_V2)
    return TakeLevels(page, leaf, &data);
  Buffer start;
  const auto decompress = [&](size_t size) {
    if (start.size() < size) start = DecompressSnappy(stored, size);
    data = {start.as<uint8_t>(), start.size()};
  };
  size_t end = 0;
  for (const uint8_t highest : {leaf.repetition, leaf.has_value}) {
    if (highest == 0) continue;
    decompress(end + sizeof(uint32_t));
    TakeBytes(&data, end);
    end += sizeof(uint32_t) + TakeNumber(&data, sizeof(uint32_t));
  }
  decompress(end);
  PageLevels levels = TakeLevels(page, leaf, &data);
  levels.owner = start;
  return levels;
}

}  // namespace bowstring
