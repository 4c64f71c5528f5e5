// What is there before any of a project's files has run.
#pragma once

#include <optional>
#include <span>

#include "tools/analysis/analyzer.h"
#include "tools/project/order.h"

namespace bowstring {

// The session's names, the tables of the folders that the files attach, and the files on the disk.
class ExistingNames {
 public:
  ExistingNames(const Session& session, std::span<const OrderInput> inputs)
      : session_(session), inputs_(inputs) {}

  bool Has(const Mention& mention);

 private:
  // Made on first use, as most projects never ask.
  Analyzer& WithAttachments();
  bool HasFile(const std::string& path) const;
  bool IsFunction(const Name& name);

  const Session& session_;
  std::span<const OrderInput> inputs_;
  std::optional<Analyzer> analyzer_;
};

}  // namespace bowstring
