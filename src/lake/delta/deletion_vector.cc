#include "lake/delta/deletion_vector.h"

#include <arrow/util/crc32.h>
#include <arrow/util/endian.h>
#include <arrow/util/ubsan.h>
#include <fmt/format.h>
#include <roaring/roaring64.h>

#include "io/paths.h"
#include "io/read_errors.h"

namespace bowstring::delta {
namespace {

// Each five digits of base 85 are four bytes, big-endian.
Result<std::string> DecodeZ85(std::string_view text) {
  constexpr std::string_view kDigits =
      "0123456789abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ.-:+=^!/*?&<>()[]{}@%$#";
  if (text.size() % 5 != 0 || text.find_first_not_of(kDigits) != std::string_view::npos)
    return Status::Invalid("a deletion vector is not in Z85");
  std::string bytes;
  for (; !text.empty(); text.remove_prefix(5)) {
    uint64_t word = 0;
    for (const char digit : text.substr(0, 5)) word = (word * kDigits.size()) + kDigits.find(digit);
    for (int shift = 24; shift >= 0; shift -= 8) bytes += static_cast<char>(word >> shift);
  }
  return bytes;
}

uint32_t WordAt(std::string_view bytes, size_t offset) {
  return arrow::util::SafeLoadAs<uint32_t>(reinterpret_cast<const uint8_t*>(bytes.data()) + offset);
}

// In a file, the bitmap is between its size and its checksum.
Result<std::string> ReadStored(const Location& table, const std::string& path,
                               const DeletionVector& vector) {
  using arrow::bit_util::FromBigEndian;
  ASSIGN_OR_RETURN(const RangeFilePtr file, table.access.Open(path, path));
  // The file starts with the version of its format.
  const int64_t offset = std::max<int64_t>(vector.offset.value_or(0), 1);
  ASSIGN_OR_RETURN(const auto read, file->ReadAt(offset, vector.size + 8, false));
  const std::string_view framed(*read), bitmap = framed.substr(4, vector.size);
  if (FromBigEndian(WordAt(framed, 0)) != vector.size ||
      FromBigEndian(WordAt(framed, 4 + vector.size)) !=
          arrow::internal::crc32(0, bitmap.data(), bitmap.size()))
    return Status::Invalid("a deletion vector does not match its checksum");
  return std::string(bitmap);
}

Result<std::vector<int64_t>> DecodeBitmap(std::string_view bytes, int64_t cardinality) {
  constexpr uint32_t kMagic = 1'681'511'377;
  if (bytes.size() < 4 || arrow::bit_util::FromLittleEndian(WordAt(bytes, 0)) != kMagic)
    return Status::Invalid("a deletion vector is of an unknown format");
  using namespace roaring::api;
  const std::unique_ptr<roaring64_bitmap_t, decltype(&roaring64_bitmap_free)> bitmap(
      roaring64_bitmap_portable_deserialize_safe(bytes.data() + 4, bytes.size() - 4),
      roaring64_bitmap_free);
  if (bitmap == nullptr || !roaring64_bitmap_internal_validate(bitmap.get(), nullptr) ||
      std::cmp_not_equal(roaring64_bitmap_get_cardinality(bitmap.get()), cardinality))
    return Status::Invalid("a deletion vector is damaged");
  std::vector<int64_t> positions(cardinality);
  roaring64_bitmap_to_uint64_array(bitmap.get(), reinterpret_cast<uint64_t*>(positions.data()));
  if (!positions.empty() && positions.back() < 0)
    return Status::Invalid("a deletion vector is damaged");
  return positions;
}

}  // namespace

Result<std::string> DeletionVectorPath(const std::string& root, const DeletionVector& vector) {
  constexpr size_t kUuidDigits = 20;
  const std::string& given = vector.path_or_inline;
  if (vector.storage_type == "i") return std::string();
  if (vector.storage_type == "p") return PathOfUri(root, given);
  if (vector.storage_type != "u" || given.size() < kUuidDigits)
    return Status::Invalid("a deletion vector is stored in an unknown way");
  const std::string folder = given.substr(0, given.size() - kUuidDigits);
  ASSIGN_OR_RETURN(const std::string bytes, DecodeZ85(given.substr(folder.size())));
  std::string uuid;
  for (size_t i = 0; i < bytes.size(); ++i) {
    if (i == 4 || i == 6 || i == 8 || i == 10) uuid += '-';
    uuid += fmt::format("{:02x}", static_cast<uint8_t>(bytes[i]));
  }
  return JoinPath(JoinPath(root, folder), "deletion_vector_" + uuid + ".bin");
}

Result<std::vector<int64_t>> ReadDeletionVector(const Location& table,
                                                const DeletionVector& vector) {
  ASSIGN_OR_RETURN(const std::string path, GuardRead(table.LogPath(), [&] {
                     return DeletionVectorPath(table.root, vector);
                   }));
  return GuardRead(path.empty() ? table.LogPath() : path, [&]() -> Result<std::vector<int64_t>> {
    if (vector.size < 0 || vector.size > INT32_MAX)
      return Status::Invalid("a deletion vector has an impossible size");
    ASSIGN_OR_RETURN(const std::string bytes, path.empty() ? DecodeZ85(vector.path_or_inline)
                                                           : ReadStored(table, path, vector));
    return DecodeBitmap(std::string_view(bytes).substr(0, vector.size), vector.cardinality);
  });
}

}  // namespace bowstring::delta
