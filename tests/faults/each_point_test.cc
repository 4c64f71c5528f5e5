// A fault at each point of a statement in turn. Where there are many points, they are spread
// evenly; BOWSTRING_FAULT_POINTS says how many.
#include <csignal>
#include <cstdlib>
#include <functional>

#include <arrow/table.h>
#include <gmock/gmock.h>
#include <sys/resource.h>

#include "common/collections.h"
#include "faults/injection.h"
#include "faults/scenarios.h"
#include "faults/workbench.h"

namespace bowstring::faults {
namespace {

using Outcome = Result<std::shared_ptr<arrow::Table>>;

int64_t MostPoints() {
  const char* chosen = std::getenv("BOWSTRING_FAULT_POINTS");
  return chosen != nullptr ? std::stoll(chosen) : 40;
}

class EachPointTest : public testing::TestWithParam<Scenario> {
 protected:
  void SetUp() override {
    bench_.Run(GetParam().setup);
    before_ = Probe();
    const Outcome outcome = Execute();
    ASSERT_TRUE(outcome.ok()) << Diagnostic::From(outcome.status()).Render();
    answer_ = Answer(*outcome);
    ASSERT_NE(answer_, before_);
  }

  Outcome Execute() {
    const DataFrame frame = bench_.context().Sql(GetParam().sql);
    if (frame.has_result()) return frame.Collect();
    return nullptr;
  }

  // Whether the statement failed. It may do so only with `code`, and then leaves no trace.
  bool Check(const std::function<Outcome()>& attempt, const std::string& code) {
    const Lines holdings = bench_.Holdings();
    const Outcome outcome = attempt();
    if (outcome.ok()) {
      EXPECT_EQ(Answer(*outcome), answer_);
      return false;
    }
    EXPECT_EQ(CodeOf(outcome.status()), code) << Diagnostic::From(outcome.status()).Render();
    EXPECT_EQ(bench_.Holdings(), holdings);
    EXPECT_EQ(Probe(), before_);
    return true;
  }

  // Gives how many of the attempts failed.
  int Sweep(Fault fault, const std::string& code) {
    const auto failing_at = [&](int64_t point) {
      return [=, this] {
        const Injection injection(fault, point);
        return Execute();
      };
    };
    EXPECT_FALSE(Check(failing_at(INT64_MAX), code));
    const int64_t calls = Injection::calls(), points = std::min(calls, MostPoints());
    int failures = 0;
    for (int64_t i = 0; i < points && !HasFailure(); ++i) {
      const int64_t point = (calls - 1) - (i * calls / points);
      SCOPED_TRACE(Concat("call ", point, " of ", calls));
      failures += Check(failing_at(point), code) ? 1 : 0;
    }
    EXPECT_FALSE(Check(failing_at(INT64_MAX), code));
    return failures;
  }

  static bool Is(std::string_view kind) { return GetParam().name.find(kind) != std::string::npos; }

 private:
  Lines Probe() {
    const std::string& probe = GetParam().probe;
    return probe.empty() ? Lines() : SortedLinesOf(bench_.context().Sql(probe));
  }

  // The rows or the effect, which is then undone.
  Lines Answer(const std::shared_ptr<arrow::Table>& rows) {
    if (rows != nullptr) return SortedLinesOf(SessionContext().FromArrow(rows));
    Lines effect = Probe();
    bench_.Run(GetParam().setup);
    return effect;
  }

  Workbench bench_;
  Lines before_;
  Lines answer_;
};

TEST_P(EachPointTest, NewThrows) { EXPECT_GT(Sweep(Fault::kNew, "out_of_memory"), 0); }

TEST_P(EachPointTest, ThePoolRefuses) {
  const int failures = Sweep(Fault::kPool, "out_of_memory");
  EXPECT_EQ(Sweep(Fault::kPoolForGood, "out_of_memory") > 0, failures > 0);
  EXPECT_EQ(failures > 0, Injection::calls() > 0);
}

TEST_P(EachPointTest, AReadFails) {
  EXPECT_GE(Sweep(Fault::kRead, "io_error"), Is("read") || Is("spilled") ? 1 : 0);
}

TEST_P(EachPointTest, AWriteFails) {
  EXPECT_GE(Sweep(Fault::kWrite, "io_error"), Is("write") || Is("spilled") ? 1 : 0);
}

TEST_P(EachPointTest, ATransferIsShort) { EXPECT_EQ(Sweep(Fault::kShortTransfer, ""), 0); }

// No file can grow beyond the room, which grows until the statement has enough.
TEST_P(EachPointTest, TheDiskIsFull) {
  std::signal(SIGXFSZ, SIG_IGN);
  rlimit usual{};
  ASSERT_EQ(getrlimit(RLIMIT_FSIZE, &usual), 0);
  rlim_t room = 0;
  const auto attempt = [&] {
    const rlimit tight{room, usual.rlim_max};
    setrlimit(RLIMIT_FSIZE, &tight);
    const OnExit restore([&] { setrlimit(RLIMIT_FSIZE, &usual); });
    return Execute();
  };
  while (Check(attempt, "io_error") && !HasFailure()) room += 1 + (room * 16 / MostPoints());
  EXPECT_GE(room, Is("write") || Is("spilled") ? 1 : 0);
}

INSTANTIATE_TEST_SUITE_P(Faults, EachPointTest, testing::ValuesIn(Scenarios()),
                         [](const auto& each) { return each.param.name; });

}  // namespace
}  // namespace bowstring::faults
