#include "lake/iceberg/decompress.h"

#include <arrow/buffer.h>
#include <arrow/util/compression.h>
#include <arrow/util/crc32.h>
#include <arrow/util/endian.h>
#include <arrow/util/ubsan.h>

#include "common/identifier.h"
#include "formats/file_limits.h"
#include "io/file_format.h"
#include "runtime/cancellation.h"

namespace bowstring::iceberg {
namespace {

using arrow::util::Codec;

const uint8_t* BytesOf(std::string_view text) {
  return reinterpret_cast<const uint8_t*>(text.data());
}

Status CheckMetadataSize(size_t bytes) {
  if (bytes <= kLargestIcebergMetadata) return Status::OK();
  return Error(ErrorCode::kLimitExceeded, "it holds more than ", kLargestIcebergMetadata >> 20,
               " MiB of metadata")
      .ToStatus();
}

// Takes one compressed stream off the front of `input`.
Status DecompressStream(Codec* codec, std::string_view* input, std::string* out) {
  constexpr size_t kStep = 16 << 10;
  ASSIGN_OR_RETURN(const auto decompressor, codec->MakeDecompressor());
  while (!decompressor->IsFinished()) {
    CheckCancelled();
    const size_t size = out->size();
    out->resize(size + kStep);
    ASSIGN_OR_RETURN(const auto step,
                     decompressor->Decompress(std::ssize(*input), BytesOf(*input), kStep,
                                              reinterpret_cast<uint8_t*>(out->data() + size)));
    out->resize(size + step.bytes_written);
    input->remove_prefix(step.bytes_read);
    RETURN_IF_ERROR(CheckMetadataSize(out->size()));
    if (step.bytes_read == 0 && step.bytes_written == 0 && !decompressor->IsFinished())
      return Status::Invalid("its compressed data is cut short");
  }
  return Status::OK();
}

Status DecompressStreams(Compression compression, std::string_view input, std::string* out) {
  ASSIGN_OR_RETURN(const auto codec, Codec::Create(compression));
  while (!input.empty()) RETURN_IF_ERROR(DecompressStream(codec.get(), &input, out));
  return Status::OK();
}

// Python's writers leave a part of zlib's checksum after the stream, so what follows is ignored.
Status Inflate(std::string_view block, std::string* out) {
  arrow::util::GZipCodecOptions options;
  options.gzip_format = arrow::util::GZipFormat::DEFLATE;
  ASSIGN_OR_RETURN(const auto codec, Codec::Create(Compression::GZIP, options));
  return DecompressStream(codec.get(), &block, out);
}

// The block starts with its decompressed size, and ends with a big-endian CRC-32 of those bytes.
Status Unsnap(std::string_view block, std::string* out) {
  constexpr size_t kLongestSize = 5;
  if (block.size() <= sizeof(uint32_t)) return Status::Invalid("a Snappy block is cut short");
  block.remove_suffix(sizeof(uint32_t));
  size_t size = 0;
  for (size_t i = 0; i < std::min(block.size(), kLongestSize); ++i) {
    size |= static_cast<size_t>(block[i] & 0x7f) << (7 * i);
    if ((block[i] & 0x80) == 0) break;
  }
  RETURN_IF_ERROR(CheckMetadataSize(out->size() + size));
  out->resize(out->size() + size);
  auto* target = reinterpret_cast<uint8_t*>(out->data() + out->size() - size);
  ASSIGN_OR_RETURN(const auto codec, Codec::Create(Compression::SNAPPY));
  RETURN_IF_ERROR(codec->Decompress(std::ssize(block), BytesOf(block), size, target));
  const auto checksum = arrow::util::SafeLoadAs<uint32_t>(BytesOf(block) + block.size());
  if (arrow::bit_util::FromBigEndian(checksum) != arrow::internal::crc32(0, target, size))
    return Status::Invalid("a Snappy block does not match its checksum");
  return Status::OK();
}

}  // namespace

Result<std::string> ReadMetadataBytes(const std::string& path, const FileAccess& access) {
  ASSIGN_OR_RETURN(const RangeFilePtr file, access.Open(path, path));
  ASSIGN_OR_RETURN(const int64_t size, file->GetSize());
  RETURN_IF_ERROR(CheckMetadataSize(size));
  ASSIGN_OR_RETURN(const auto bytes, file->ReadAt(0, size));
  return bytes->ToString();
}

Status Gunzip(std::string_view compressed, std::string* out) {
  return DecompressStreams(Compression::GZIP, compressed, out);
}

Status DecompressAvroBlock(std::string_view codec, std::string_view block, std::string* out) {
  if (codec == "deflate") return Inflate(block, out);
  if (codec == "snappy") return Unsnap(block, out);
  if (codec == "zstandard") return DecompressStreams(Compression::ZSTD, block, out);
  if (codec != "null")
    return Status::NotImplemented("the Avro codec ", QuoteString(codec), " is not supported");
  RETURN_IF_ERROR(CheckMetadataSize(out->size() + block.size()));
  out->append(block);
  return Status::OK();
}

}  // namespace bowstring::iceberg
