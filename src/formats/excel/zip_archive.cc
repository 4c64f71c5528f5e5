#include "formats/excel/zip_archive.h"

#include <algorithm>
#include <cstring>
#include <vector>

#include <arrow/util/uri.h>
#include <mz.h>
#include <mz_strm.h>
#include <mz_zip.h>

#include "common/identifier.h"
#include "formats/file_limits.h"
#include "runtime/cancellation.h"

namespace bowstring {
namespace {

constexpr int64_t kRepeatedPart = -1;

// The spellings of a part's name, in the archive and in relationships, differ in these ways.
std::string PartKey(std::string_view name) {
  std::string key = AsciiLower(arrow::util::UriUnescape(name));
  std::ranges::replace(key, '\\', '/');
  return key;
}

}  // namespace

// A RangeFile as minizip's stream. minizip reads a few bytes at a time, so a block is buffered.
struct ZipArchive::Stream : mz_stream {
  Stream(RangeFilePtr opened, int64_t bytes)
      : mz_stream{Functions(), nullptr},
        file(std::move(opened)),
        size(bytes),
        block_size(file->fetch_policy() ? 1 << 20 : 64 << 10) {}

  static Stream& Of(void* stream) { return *static_cast<Stream*>(static_cast<mz_stream*>(stream)); }

  static mz_stream_vtbl* Functions() {
    static mz_stream_vtbl functions = {
        .is_open = [](void*) { return MZ_OK; },
        .read = [](void* stream, void* out, int32_t count) { return Of(stream).Read(out, count); },
        .tell = [](void* stream) { return Of(stream).position; },
        .seek = [](void* stream, int64_t by, int32_t from) { return Of(stream).Seek(by, from); }};
    return &functions;
  }

  int32_t Seek(int64_t offset, int32_t origin) {
    const int64_t from = origin == MZ_SEEK_SET ? 0 : (origin == MZ_SEEK_CUR ? position : size);
    if (offset < -from || offset > size - from) return MZ_SEEK_ERROR;
    position = from + offset;
    return MZ_OK;
  }

  int32_t Read(void* out, int32_t wanted) {
    int32_t done = 0;
    while (done < wanted && position < size) {
      // No exception may pass through minizip.
      if (status.ok()) status = Guarded([&] { return LoadBlock(); });
      if (!status.ok()) return MZ_READ_ERROR;
      const int64_t within = position - block_start;
      const int64_t count = std::min<int64_t>(wanted - done, std::ssize(block) - within);
      std::memcpy(static_cast<char*>(out) + done, block.data() + within, count);
      done += static_cast<int32_t>(count);
      position += count;
    }
    return done;
  }

  Status LoadBlock() {
    const int64_t start = position - (position % block_size);
    if (start == block_start) return Status::OK();
    CheckCancelled();
    block_start = start;
    block.resize(std::min(block_size, size - start));
    return file->ReadAt(start, std::ssize(block), false, block.data()).status();
  }

  RangeFilePtr file;
  int64_t size;
  int64_t block_size;
  int64_t position = 0;
  int64_t block_start = -1;
  std::vector<char> block;
  // The file's own failure, of which minizip keeps only a number.
  Status status;
};

ZipArchive::ZipArchive(std::unique_ptr<Stream> stream)
    : stream_(std::move(stream)), zip_(mz_zip_create()) {
  if (zip_ == nullptr) throw std::bad_alloc();
}

ZipArchive::~ZipArchive() {
  mz_zip_close(zip_);
  mz_zip_delete(&zip_);
}

Result<std::unique_ptr<ZipArchive>> ZipArchive::Open(const InputFile& file) {
  ASSIGN_OR_RETURN(RangeFilePtr bytes, file.OpenSeekable());
  ASSIGN_OR_RETURN(const int64_t size, bytes->GetSize());
  std::unique_ptr<ZipArchive> archive(
      new ZipArchive(std::make_unique<Stream>(std::move(bytes), size)));
  mz_stream* const stream = archive->stream_.get();
  if (mz_zip_open(archive->zip_, stream, MZ_OPEN_MODE_READ) != MZ_OK) {
    RETURN_IF_ERROR(archive->stream_->status);
    return Status::Invalid("it is not a zip archive, as a workbook is, or its end is missing");
  }
  RETURN_IF_ERROR(archive->ListParts());
  return archive;
}

// minizip would search the whole directory for each part.
Status ZipArchive::ListParts() {
  int32_t step = mz_zip_goto_first_entry(zip_);
  for (mz_zip_file* info = nullptr; step == MZ_OK && mz_zip_entry_get_info(zip_, &info) == MZ_OK;
       step = mz_zip_goto_next_entry(zip_)) {
    const auto [entry, is_new] = entries_.emplace(PartKey(info->filename), mz_zip_get_entry(zip_));
    if (!is_new) entry->second = kRepeatedPart;
    RETURN_IF_ERROR(CheckWorkbookEntries(entries_.size()));
  }
  RETURN_IF_ERROR(stream_->status);
  return step == MZ_END_OF_LIST ? Status::OK() : Status::Invalid("its list of parts is damaged");
}

size_t ZipArchive::buffer_size() const { return stream_->block_size; }

Result<bool> ZipArchive::OpenPart(const std::string& name) {
  // The last part may have been left before its end, so its checksum says nothing.
  if (mz_zip_entry_is_open(zip_) == MZ_OK) mz_zip_entry_close(zip_);
  part_ = name;
  const auto found = entries_.find(PartKey(name));
  if (found == entries_.end()) return false;
  if (found->second == kRepeatedPart)
    return Status::Invalid("it has the part ", QuoteString(name), " twice");
  if (mz_zip_goto_entry(zip_, found->second) != MZ_OK) return Damaged();
  RETURN_IF_ERROR(CheckPart());
  if (mz_zip_entry_read_open(zip_, 0, nullptr) != MZ_OK) return Damaged();
  return true;
}

Status ZipArchive::CheckPart() {
  mz_zip_file* info = nullptr;
  if (mz_zip_entry_get_info(zip_, &info) != MZ_OK || info->compressed_size > stream_->size)
    return Damaged();
  if ((info->flag & MZ_ZIP_FLAG_ENCRYPTED) != 0)
    return Status::NotImplemented("it is protected by a password");
  if (info->compression_method != MZ_COMPRESS_METHOD_STORE &&
      info->compression_method != MZ_COMPRESS_METHOD_DEFLATE)
    return Status::NotImplemented("its parts are compressed by another method than deflate");
  bytes_left_ = info->uncompressed_size;
  if (bytes_left_ <= kSmallWorkbookPart ||
      bytes_left_ / kMostWorkbookInflation <= info->compressed_size)
    return Status::OK();
  return Error(ErrorCode::kLimitExceeded, "its part ", QuoteString(part_), " inflates more than ",
               kMostWorkbookInflation, " times, to ", bytes_left_, " bytes")
      .ToStatus();
}

Result<size_t> ZipArchive::Read(std::span<char> out) {
  const int32_t count = mz_zip_entry_read(zip_, out.data(), static_cast<int32_t>(out.size()));
  if (count < 0 || count > bytes_left_) return Damaged();
  bytes_left_ -= count;
  if (count == 0 && (bytes_left_ > 0 || mz_zip_entry_close(zip_) != MZ_OK)) return Damaged();
  return count;
}

Status ZipArchive::SkipRest() {
  std::vector<char> ignored(32 << 10);
  for (;;) {
    CheckCancelled();
    ASSIGN_OR_RETURN(const size_t count, Read(ignored));
    if (count == 0) return Status::OK();
  }
}

Status ZipArchive::Damaged() const {
  RETURN_IF_ERROR(stream_->status);
  return Status::Invalid("its part ", QuoteString(part_), " is damaged");
}

}  // namespace bowstring
