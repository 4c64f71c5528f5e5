// Ranges are merged and fetched ahead, and the bytes are the file's whatever was announced.
#include "io/read_ahead.h"

#include <latch>
#include <random>

#include <arrow/io/file.h>
#include <gmock/gmock.h>

#include "api/frame_state.h"
#include "common/collections.h"
#include "common/errno_status.h"
#include "support/counting_file.h"
#include "support/results.h"

namespace bowstring {
namespace {

using testing::ElementsAre;
using testing::Pair;
using testing::UnorderedElementsAre;

constexpr FetchPolicy kSmallRequests{.max_gap = 10, .max_request = 100, .max_in_flight = 3};

std::vector<CountingFile::Read> Coalesced(std::vector<ByteRange> ranges) {
  return Map(CoalesceRanges(std::move(ranges), 1000, kSmallRequests),
             [](const ByteRange& range) { return std::pair(range.offset, range.length); });
}

TEST(CoalesceTest, NearRangesAreMergedAndLongOnesCut) {
  EXPECT_THAT(Coalesced({{41, 5}, {20, 10}, {0, 10}, {22, 3}}),
              ElementsAre(Pair(0, 30), Pair(41, 5)));
  EXPECT_THAT(Coalesced({{0, 60}, {60, 190}, {90, 20}}),
              ElementsAre(Pair(0, 100), Pair(100, 100), Pair(200, 50)));
  EXPECT_THAT(Coalesced({{0, 98}, {105, 5}}), ElementsAre(Pair(0, 98), Pair(105, 5)));
}

TEST(CoalesceTest, WhatIsOutsideTheFileIsLeftOut) {
  EXPECT_THAT(Coalesced({{-5, 10}, {5, 0}, {7, -1}, {1000, 1}, {990, INT64_MAX}}),
              ElementsAre(Pair(990, 10)));
}

class ReadAheadTest : public testing::Test {
 protected:
  static std::string RandomBytes(size_t size) {
    std::string bytes(size, '\0');
    std::ranges::generate(bytes, std::minstd_rand());
    return bytes;
  }

  RangeFilePtr Announce(const std::vector<ByteRange>& ranges) {
    RangeFilePtr reader = WithReadAhead(file_, *query_);
    EXPECT_EQ(CodeOf(reader->Prefetch([&] { return ranges; })), "ok");
    return reader;
  }

  void ExpectBytes(RangeFile* reader, int64_t offset, int64_t length) const {
    const auto bytes = reader->ReadAt(offset, length);
    ASSERT_EQ(CodeOf(bytes.status()), "ok");
    EXPECT_EQ((*bytes)->ToString(), file_->bytes().substr(offset, length));
  }

  SessionContext context_{{.threads = 1}};
  std::shared_ptr<TaskContext> query_ = PrivateAccess::SessionOf(context_).StartTask();
  std::shared_ptr<CountingFile> file_ =
      std::make_shared<CountingFile>(RandomBytes(5000), kSmallRequests);
};

TEST_F(ReadAheadTest, ALocalFileIsLeftAlone) {
  const auto local = std::make_shared<CountingFile>("abc");
  EXPECT_EQ(WithReadAhead(local, *query_), local);
  const auto list_ranges = [] {
    ADD_FAILURE() << "nothing needs the ranges";
    return std::vector<ByteRange>();
  };
  EXPECT_EQ(CodeOf(local->Prefetch(list_ranges)), "ok");
}

TEST_F(ReadAheadTest, SmallReadsShareARequestAndOthersGoToTheFile) {
  const RangeFilePtr reader = Announce({{0, 20}, {25, 20}, {500, 10}});
  for (const int64_t offset : {30, 0, 10, 500, 40, 900}) ExpectBytes(reader.get(), offset, 10);
  EXPECT_THAT(file_->TakeReads(),
              UnorderedElementsAre(Pair(0, 45), Pair(500, 10), Pair(45, 5), Pair(900, 10)));
}

TEST_F(ReadAheadTest, RequestsRunTogetherBeforeAnyRead) {
  std::latch in_flight(4);
  file_->on_read = [&](int64_t) {
    in_flight.arrive_and_wait();
    return Status::OK();
  };
  RangeFilePtr reader = Announce({{0, 1000}});
  in_flight.arrive_and_wait();
  reader = nullptr;
  EXPECT_THAT(file_->TakeReads(),
              UnorderedElementsAre(Pair(0, 100), Pair(100, 100), Pair(200, 100)));
  EXPECT_EQ(query_->budget()->used(), 0);
}

TEST_F(ReadAheadTest, AnyReadGivesTheFilesBytesWithinTheMemoryLimit) {
  query_->budget()->set_limit(2000);
  std::minstd_rand random;
  const auto any_range = [&] {
    return ByteRange{static_cast<int64_t>(random() % 5000), static_cast<int64_t>(random() % 400)};
  };
  const RangeFilePtr reader = WithReadAhead(file_, *query_);
  for (int round = 0; round < 30; ++round) {
    std::vector<ByteRange> ranges(12);
    std::ranges::generate(ranges, any_range);
    ASSERT_EQ(CodeOf(reader->Prefetch([&] { return ranges; })), "ok");
    for (const ByteRange& range : ranges) {
      ExpectBytes(reader.get(), range.offset, range.length);
      const ByteRange other = any_range();
      ExpectBytes(reader.get(), other.offset, other.length);
      EXPECT_THAT(query_->budget()->used(), testing::AllOf(testing::Gt(0), testing::Le(500)));
    }
  }
}

TEST_F(ReadAheadTest, AStreamLongerThanTheMemoryLimitIsFetchedOnce) {
  query_->budget()->set_limit(2000);
  const RangeFilePtr reader = *WithSequentialReadAhead(file_, *query_);
  for (int64_t offset = 0; offset < 5000; offset += 70) ExpectBytes(reader.get(), offset, 70);
  EXPECT_THAT(file_->TakeReads(),
              testing::AllOf(testing::SizeIs(50), testing::Each(Pair(testing::_, 100))));
}

TEST_F(ReadAheadTest, AFailedRequestFailsOnlyItsOwnReads) {
  file_->on_read = [](int64_t offset) { return offset == 0 ? StatusFromErrno(EIO) : Status::OK(); };
  const RangeFilePtr reader = Announce({{0, 200}});
  ExpectBytes(reader.get(), 100, 100);
  EXPECT_EQ(ErrnoFromStatus(reader->ReadAt(50, 100).status()), EIO);
}

TEST_F(ReadAheadTest, ACancelledQueryFetchesNothing) {
  query_->Cancel();
  EXPECT_EQ(CodeOf(Announce({{0, 1000}})->ReadAt(0, 10).status()), "cancelled");
  EXPECT_THAT(file_->TakeReads(), testing::IsEmpty());
}

// This depends on the text of Arrow's detail.
TEST(ErrnoTest, TheNumberIsFoundInArrowsStatusesToo) {
  const Status missing = arrow::io::ReadableFile::Open("no such file").status();
  EXPECT_EQ(ErrnoFromStatus(missing), ENOENT);
  EXPECT_EQ(CodeOf(missing), "file_not_found");
  EXPECT_EQ(ErrnoFromStatus(Status::IOError("[errno 2]")), 0);
}

}  // namespace
}  // namespace bowstring
