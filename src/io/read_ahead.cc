// The announced ranges are coalesced into requests, which start in the order of the file, each as a
// background task. A read waits for the requests that cover it and copies from their buffers.
// Whenever one is waited for, more are started, up to the policy's number in flight and the
// reader's part of the memory limit. Bytes that no started request covers are read directly, so an
// announcement that is wrong or too large costs time, but never changes what is read.
//
// Ranges that do not fit in that memory, such as the columns of a large row group, are each read
// from start to end, but in turns. So each becomes a lane: a sequential reader with an equal part.
//
// A request's task writes only that request's result, which the reader looks at only after waiting
// for the task, so there is no lock. A request that fails is an error only if it is read.
#include "io/read_ahead.h"

#include <algorithm>
#include <cstring>
#include <deque>
#include <map>
#include <optional>

#include "io/background_task.h"
#include "io/fetch_buffer.h"
#include "runtime/cancellation.h"
#include "runtime/task_context.h"

namespace bowstring {
namespace {

int64_t EndOf(const ByteRange& range) { return range.offset + range.length; }

class ReadAheadFile : public RangeFile {
 public:
  // If `is_sequential`, the requests before each read are freed.
  ReadAheadFile(RangeFilePtr file, FetchPolicy policy, bool is_sequential, const TaskContext& query)
      : file_(std::move(file)),
        policy_(policy),
        is_sequential_(is_sequential),
        query_(query),
        memory_(query.budget(), "read-ahead") {}

  Status Prefetch(const std::function<std::vector<ByteRange>()>& list_ranges) override {
    constexpr int64_t kSmallestLane = 192 << 10;
    // All of a query's readers together take at most a quarter of what is free.
    const auto parts = static_cast<int64_t>(4 * query_.threads());
    while (!requests_.empty()) DropFirst();
    lanes_.clear();
    const int64_t max_bytes = std::min(kMostBytesAhead, query_.budget()->available() / parts);
    ASSIGN_OR_RETURN(size_, file_->GetSize());
    const std::vector<ByteRange> ranges = list_ranges();
    int64_t total = 0;
    for (const ByteRange& range : CoalesceRanges(ranges, size_, policy_)) total += range.length;
    const int64_t lane_bytes = max_bytes / std::max<int64_t>(std::ssize(ranges), 1);
    if (is_sequential_ || total <= max_bytes || lane_bytes < kSmallestLane) {
      Plan(ranges, max_bytes);
      return Status::OK();
    }
    for (const ByteRange& range : ranges) {
      auto lane = std::make_unique<ReadAheadFile>(file_, policy_, true, query_);
      lane->size_ = size_;
      lane->Plan({range}, lane_bytes);
      lanes_[range.offset] = std::move(lane);
    }
    return Status::OK();
  }

 private:
  struct Request {
    explicit Request(ByteRange wanted) : range(wanted) {}

    ByteRange range;
    // Whether its bytes are reserved.
    bool is_started = false;
    bool is_in_flight = false;
    std::optional<FetchBuffer> bytes;
    std::optional<BackgroundTask> task;
  };

  void Plan(const std::vector<ByteRange>& ranges, int64_t max_bytes) {
    constexpr int64_t kSmallestRequest = 64 << 10;
    max_bytes_ = max_bytes;
    FetchPolicy policy = policy_;
    policy.max_request = std::min(policy.max_request, std::max(max_bytes / 3, kSmallestRequest));
    for (const ByteRange& range : CoalesceRanges(ranges, size_, policy))
      requests_.emplace_back(range);
    StartMore();
  }

  Result<int64_t> SizeUpTo(int64_t) override { return file_->GetSize(); }

  Status ReadExactly(int64_t position, int64_t size, uint8_t* out) override {
    if (const auto after = lanes_.upper_bound(position); after != lanes_.begin())
      return std::prev(after)->second->ReadExactly(position, size, out);
    while (is_sequential_ && !requests_.empty() && EndOf(requests_[0].range) <= position)
      DropFirst();
    auto request = std::ranges::upper_bound(requests_, position, {},
                                            [](const Request& own) { return EndOf(own.range); });
    for (const int64_t end = position + size; position < end;) {
      const bool is_covered = request != requests_.end() && request->range.offset <= position;
      int64_t stop = end;
      if (request != requests_.end())
        stop = std::min(end, is_covered ? EndOf(request->range) : request->range.offset);
      if (is_covered && TryStart(&*request)) {
        const Status fetched = request->task->Wait();
        Land(&*request);
        StartMore();
        RETURN_IF_ERROR(fetched);
        std::memcpy(out, request->bytes->data() + (position - request->range.offset),
                    stop - position);
      } else {
        RETURN_IF_ERROR(file_->ReadAt(position, stop - position, false, out));
      }
      if (is_covered) ++request;
      out += stop - position;
      position = stop;
    }
    return Status::OK();
  }

  // False if there is no memory for it.
  bool TryStart(Request* request) {
    if (request->is_started) return true;
    const int64_t length = request->range.length;
    if (std::cmp_greater(memory_.held() + length, max_bytes_) || !memory_.Grow(length).ok())
      return false;
    request->is_started = request->is_in_flight = true;
    const CurrentQuery current(&query_);
    request->task.emplace([this, request] {
      const auto [offset, size] = request->range;
      request->bytes.emplace(size, std::min(kMostBytesAhead, query_.budget()->limit() / 16));
      return file_->ReadAt(offset, size, false, request->bytes->data()).status();
    });
    ++in_flight_;
    return true;
  }

  void StartMore() {
    while (next_ < requests_.size() && in_flight_ < policy_.max_in_flight &&
           TryStart(&requests_[next_]))
      ++next_;
  }

  void Land(Request* request) {
    if (std::exchange(request->is_in_flight, false)) --in_flight_;
  }

  void DropFirst() {
    Request& first = requests_.front();
    Land(&first);
    if (first.is_started) memory_.Shrink(first.range.length);
    requests_.pop_front();
    if (next_ > 0) --next_;
  }

  RangeFilePtr file_;
  FetchPolicy policy_;
  bool is_sequential_;
  const TaskContext& query_;
  MemoryReservation memory_;
  int64_t size_ = 0;
  int64_t max_bytes_ = 0;
  // By where they start.
  std::map<int64_t, std::unique_ptr<ReadAheadFile>> lanes_;
  // All requests before this one are started.
  size_t next_ = 0;
  size_t in_flight_ = 0;
  // Last, so that their tasks end before the other members do.
  std::deque<Request> requests_;
};

}  // namespace

std::vector<ByteRange> CoalesceRanges(std::vector<ByteRange> ranges, int64_t file_size,
                                      const FetchPolicy& policy) {
  // A damaged file may claim any range.
  std::erase_if(ranges, [&](const ByteRange& range) {
    return range.offset < 0 || range.offset >= file_size || range.length <= 0;
  });
  std::ranges::sort(ranges, {}, &ByteRange::offset);
  std::vector<ByteRange> requests;
  for (const ByteRange& range : ranges) {
    const int64_t end = range.offset + std::min(range.length, file_size - range.offset);
    int64_t begin = range.offset;
    if (!requests.empty()) {
      ByteRange& last = requests.back();
      const int64_t longest_end = last.offset + policy.max_request;
      if (begin - EndOf(last) <= policy.max_gap && begin < longest_end)
        last.length = std::max(EndOf(last), std::min(end, longest_end)) - last.offset;
      begin = std::max(begin, EndOf(last));
    }
    for (; begin < end; begin += policy.max_request)
      requests.push_back({begin, std::min(end - begin, policy.max_request)});
  }
  return requests;
}

RangeFilePtr WithReadAhead(RangeFilePtr file, const TaskContext& query) {
  const std::optional<FetchPolicy> policy = file->fetch_policy();
  if (!policy) return file;
  return std::make_shared<ReadAheadFile>(std::move(file), *policy, false, query);
}

Result<RangeFilePtr> WithSequentialReadAhead(RangeFilePtr file, const TaskContext& query) {
  const std::optional<FetchPolicy> policy = file->fetch_policy();
  if (!policy) return file;
  file = std::make_shared<ReadAheadFile>(std::move(file), *policy, true, query);
  RETURN_IF_ERROR(file->Prefetch([] { return std::vector<ByteRange>{{0, INT64_MAX}}; }));
  return file;
}

}  // namespace bowstring
