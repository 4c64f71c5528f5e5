#include "faults/workbench.h"

#include <algorithm>
#include <filesystem>

#include <arrow/memory_pool.h>
#include <gtest/gtest.h>

#include "api/frame_state.h"

namespace bowstring::faults {

namespace fs = std::filesystem;

Workbench::Workbench()
    : earlier_folder_(fs::current_path()),
      context_({.threads = 3, .temp_directory = ".", .batch_size = 64}) {
  fs::current_path(folder_.path());
  budget_ = PrivateAccess::SessionOf(context_).StartTask()->budget();
  Run("CREATE TABLE t AS SELECT id, nullif(id % 7, 3) AS k, 'a longer text ' || id % 90 AS s, "
      "[id, NULL] AS l FROM range(200) r(id)");
}

Workbench::~Workbench() {
  std::error_code ignored;
  fs::current_path(earlier_folder_, ignored);
}

void Workbench::Run(const std::string& script) {
  if (script.empty()) return;
  const Status status = context_.Sql(script).Collect().status();
  EXPECT_TRUE(status.ok()) << Diagnostic::From(status).Render();
}

Lines Workbench::Holdings() const {
  Lines holdings = {
      Concat("reserved: ", budget_->used()),
      Concat("allocated: ", arrow::default_memory_pool()->bytes_allocated()),
      Concat("descriptors: ", std::distance(fs::directory_iterator("/proc/self/fd"), {}))};
  for (const auto& entry : fs::recursive_directory_iterator(".")) holdings.push_back(entry.path());
  std::ranges::sort(holdings);
  return holdings;
}

}  // namespace bowstring::faults
