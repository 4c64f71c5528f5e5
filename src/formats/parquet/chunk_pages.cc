#include "formats/parquet/chunk_pages.h"

#include <algorithm>
#include <cstring>
#include <utility>

#include <parquet/column_page.h>

#include "io/file_pool.h"

namespace bowstring {
namespace {

// Reads a block at a time, and gives slices of it. Arrow's buffered stream would copy each page,
// and move what it has buffered for each header.
class PageStream : public arrow::io::InputStream {
 public:
  PageStream(RangeFilePtr file, ByteRange chunk) : file_(std::move(file)), chunk_(chunk) {}

  // The library passes over a page by reading it. That next read then gives no bytes.
  void SkipNextRead() { skips_ = true; }

  // What follows the chunk may not have been fetched. If a header does not end within it, the
  // library looks again, and further.
  Result<std::string_view> Peek(int64_t size) override {
    if (size <= kHeaderPeek && chunk_.length > done_) size = std::min(size, chunk_.length - done_);
    RETURN_IF_ERROR(Fill(size));
    return std::string_view(*ahead_).substr(0, size);
  }

  Result<std::shared_ptr<arrow::Buffer>> Read(int64_t size) override {
    const bool skips = std::exchange(skips_, false);
    if (!skips) RETURN_IF_ERROR(Fill(size));
    const int64_t in_hand = std::min(size, ahead_->size());
    std::shared_ptr<arrow::Buffer> bytes = arrow::SliceBuffer(ahead_, 0, skips ? 0 : in_hand);
    // A slice of a slice would keep all the earlier ones.
    if (in_hand < ahead_->size()) {
      ahead_ = arrow::SliceBuffer(block_, block_->size() - ahead_->size() + in_hand);
    } else {
      ahead_ = block_ = Nothing();
    }
    done_ += skips ? size : in_hand;
    after_long_skip_ = skips && size > kBlockSize;
    return bytes;
  }

  Result<int64_t> Read(int64_t size, void* out) override {
    ASSIGN_OR_RETURN(const auto bytes, Read(size));
    std::copy_n(bytes->data(), bytes->size(), static_cast<uint8_t*>(out));
    return bytes->size();
  }

  Result<int64_t> Tell() const override { return done_; }
  Status Close() override { return Status::OK(); }
  bool closed() const override { return false; }

 private:
  static constexpr int64_t kBlockSize = 64 << 10;
  // What the library looks at to parse a page's header.
  static constexpr int64_t kHeaderPeek = 16 << 10;

  static std::shared_ptr<arrow::Buffer> Nothing() { return std::make_shared<arrow::Buffer>(""); }

  // Afterwards there are `size` bytes ahead, unless the file ends sooner.
  Status Fill(int64_t size) {
    const int64_t kept = ahead_->size();
    if (size <= kept) return Status::OK();
    ASSIGN_OR_RETURN(const int64_t file_size, file_->GetSize());
    const int64_t in_chunk = std::clamp<int64_t>(chunk_.length, 0, file_size) - done_;
    const int64_t useful = after_long_skip_ ? 0 : std::min(kBlockSize, in_chunk);
    const int64_t wanted = std::min(std::max(size, useful), file_size - chunk_.offset - done_);
    if (wanted <= kept) return Status::OK();
    ASSIGN_OR_RETURN(std::shared_ptr<arrow::Buffer> block,
                     arrow::AllocateBuffer(wanted, FilePool()));
    std::memcpy(block->mutable_data(), ahead_->data(), kept);
    RETURN_IF_ERROR(file_->ReadAt(chunk_.offset + done_ + kept, wanted - kept, false,
                                  block->mutable_data() + kept));
    ahead_ = block_ = std::move(block);
    return Status::OK();
  }

  RangeFilePtr file_;
  ByteRange chunk_;
  // How far into the chunk the stream is. `ahead_` starts there, and is the end of `block_`.
  int64_t done_ = 0;
  std::shared_ptr<arrow::Buffer> block_ = Nothing();
  std::shared_ptr<arrow::Buffer> ahead_ = block_;
  bool skips_ = false;
  bool after_long_skip_ = false;
};

class ChunkPages : public parquet::PageReader {
 public:
  // `pages` reads `stream`. A page that it has decompressed lasts only until the next is read.
  ChunkPages(std::unique_ptr<parquet::PageReader> pages, PageStream* stream, bool decompresses)
      : pages_(std::move(pages)), defers_dictionary_(!decompresses) {
    pages_->set_data_page_filter([this, stream](const parquet::DataPageStats& page) {
      const bool skips = data_page_filter_ && data_page_filter_(page);
      if (skips) stream->SkipNextRead();
      return skips;
    });
  }

  // A writer whose dictionary grows too large goes on with plain pages. A morsel that has only
  // those is spared decoding the dictionary.
  std::shared_ptr<parquet::Page> NextPage() override {
    if (waiting_ != nullptr) return std::exchange(waiting_, nullptr);
    std::shared_ptr<parquet::Page> page = pages_->NextPage();
    if (page != nullptr && page->type() == parquet::PageType::DICTIONARY_PAGE &&
        std::exchange(defers_dictionary_, false)) {
      dictionary_ = std::exchange(page, pages_->NextPage());
    }
    if (dictionary_ == nullptr || page == nullptr || IsPlain(*page)) return page;
    waiting_ = std::move(page);
    return std::exchange(dictionary_, nullptr);
  }

  void set_max_page_header_size(uint32_t size) override { pages_->set_max_page_header_size(size); }

 private:
  static bool IsPlain(const parquet::Page& page) {
    return page.type() != parquet::PageType::DICTIONARY_PAGE &&
           static_cast<const parquet::DataPage&>(page).encoding() == parquet::Encoding::PLAIN;
  }

  std::unique_ptr<parquet::PageReader> pages_;
  bool defers_dictionary_;
  std::shared_ptr<parquet::Page> dictionary_;
  // The page that comes after the dictionary.
  std::shared_ptr<parquet::Page> waiting_;
};

}  // namespace

std::unique_ptr<parquet::PageReader> OpenChunkPages(RangeFilePtr file, ByteRange chunk,
                                                    int64_t values,
                                                    parquet::Compression::type codec,
                                                    const parquet::ReaderProperties& properties,
                                                    const parquet::ColumnDescriptor& column,
                                                    bool always_compressed) {
  const auto stream = std::make_shared<PageStream>(std::move(file), chunk);
  return std::make_unique<ChunkPages>(
      parquet::PageReader::Open(stream, values, codec, properties, column, always_compressed),
      stream.get(), codec != parquet::Compression::UNCOMPRESSED);
}

}  // namespace bowstring
