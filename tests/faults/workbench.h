// A session with a table and a folder of its own, and what it holds besides.
#pragma once

#include <memory>
#include <string>

#include "runtime/memory_budget.h"
#include "support/results.h"
#include "support/scratch_folder.h"

namespace bowstring::faults {

// The folder is the working directory, and takes the spill files too. The table is
// t(id, k, s, l), in several batches.
class Workbench {
 public:
  Workbench();
  Workbench(const Workbench&) = delete;
  Workbench& operator=(const Workbench&) = delete;
  ~Workbench();

  SessionContext& context() { return context_; }
  // The test fails if the script does.
  void Run(const std::string& script);

  // The bytes that are reserved and allocated, the open descriptors and the names of all files.
  Lines Holdings() const;

 private:
  ScratchFolder folder_;
  std::string earlier_folder_;
  SessionContext context_;
  std::shared_ptr<MemoryBudget> budget_;
};

}  // namespace bowstring::faults
