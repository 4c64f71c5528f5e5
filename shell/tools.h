// What the shell does with the SQL that its command line names: it runs it, or gives it to a tool.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include <CLI/CLI.hpp>

#include "runner.h"

namespace bowstring::shell {

// One -c, or one -f with its paths.
struct Argument {
  std::string sql{};
  std::vector<std::string> paths{};
};

// In the order that their names need.
arrow::Status RunArguments(Runner* runner, const std::vector<Argument>& arguments);

// The tools, none of which runs a statement.
class Tools {
 public:
  // Adds their options, which fill this in.
  explicit Tools(CLI::App* app);
  Tools(const Tools&) = delete;
  Tools& operator=(const Tools&) = delete;

  bool is_chosen() const { return choice_->count_all() > 0; }
  bool serves() const { return serves_; }
  // Without arguments it reads standard input.
  arrow::Status Run(Runner* runner, const std::vector<Argument>& arguments);
  // Whether a finding is to fail the run.
  bool has_faults() const { return has_faults_; }

 private:
  arrow::Status Report(Runner* runner, const arrow::Result<std::vector<Diagnostic>>& findings);
  // Of each file, once qualifying has ended with `failure`.
  arrow::Status ReportFirstErrors(Runner* runner, const Project& project,
                                  const arrow::Status& failure);
  arrow::Status Fix(Runner* runner, Project* project);
  arrow::Status Rename(const Runner& runner, Project* project) const;

  CLI::App* choice_;
  bool qualifies_ = false;
  bool serves_ = false;
  std::optional<std::string> impact_;
  std::optional<std::string> rename_;
  std::optional<std::string> lineage_;
  bool fixes_ = false;
  bool writes_ = false;
  bool denies_warnings_ = false;
  bool has_faults_ = false;
};

}  // namespace bowstring::shell
