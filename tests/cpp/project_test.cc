// A project through the C++ API. tests/python/test_projects.py has the rules of order.
#include <fstream>

#include <gmock/gmock.h>

#include "support/results.h"
#include "support/scratch_folder.h"

namespace bowstring {
namespace {

TEST(Project, EditsInMemoryUntilItIsWritten) {
  const ScratchFolder folder;
  std::ofstream(folder / "a.sql") << "DELETE FROM orders WHERE buyr > 0";
  std::ofstream(folder / "b.sql") << "CREATE TABLE orders (buyer INT)";
  const SessionContext ctx;
  const auto read = [&] {
    Project project(ctx);
    EXPECT_EQ(CodeOf(project.AddPath(folder.path())), "ok");
    return project;
  };
  Project project = read();
  EXPECT_EQ(project.InOrder()->front().path, folder / "b.sql");
  EXPECT_TRUE(project.Fix()->empty());
  ASSERT_EQ(CodeOf(project.Rename("orders.buyer", "customer")), "ok");
  EXPECT_THAT(*project.Diff(), testing::HasSubstr("+DELETE FROM orders WHERE customer > 0"));
  EXPECT_EQ(read().Check()->at(0).code, ErrorCode::kUnknownColumn);

  ASSERT_EQ(CodeOf(project.Write()), "ok");
  EXPECT_EQ(*project.Diff(), "");
  EXPECT_EQ(read().sources()[0].text, "DELETE FROM orders WHERE customer > 0");
  EXPECT_EQ(CodeOf(ctx.Table("orders").status()), "unknown_table");
}

TEST(Project, StopsWithItsSession) {
  arrow::StopSource stop;
  Project project(SessionContext().WithStopToken(stop.token()));
  project.AddText("SELECT 1");
  stop.RequestStop();
  EXPECT_EQ(CodeOf(project.Check().status()), "cancelled");
}

}  // namespace
}  // namespace bowstring
