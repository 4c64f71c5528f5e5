#include "bowstring/checker.h"

#include "tools/checker.h"

namespace bowstring {

Checker::Checker(const SessionContext& session) : session_(session.session_->Clone()) {}

std::vector<Diagnostic> Checker::Check(std::string_view script) {
  return CheckScript(*session_, script);
}

Result<std::string> Checker::Qualify(std::string_view script) {
  return QualifyScript(*session_, script);
}

}  // namespace bowstring
