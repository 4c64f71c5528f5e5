#include "bowstring/checker.h"

#include "tools/checker.h"
#include "tools/edits.h"

namespace bowstring {

Checker::Checker(const SessionContext& session) : session_(session.session_->Clone()) {}

std::vector<Diagnostic> Checker::Check(std::string_view script) {
  Analyzer analyzer(session_, {});
  return CheckFile(&analyzer, {.text = std::make_shared<const std::string>(script)});
}

Result<std::string> Checker::Qualify(std::string_view script) {
  Analyzer analyzer(session_, {});
  ASSIGN_OR_RETURN(const std::vector<Fix> insertions,
                   QualifyFile(&analyzer, {.text = std::make_shared<const std::string>(script)}));
  return ApplyEdits(script, insertions);
}

}  // namespace bowstring
