#pragma once

#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include <arrow/result.h>

#include "bowstring/diagnostic.h"
#include "bowstring/export.h"
#include "bowstring/session_context.h"

namespace bowstring {

/// \brief Resolves the names of SQL scripts without running them. For one thread at a time.
///
/// It starts from a copy of a session's tables, functions and settings, and remembers what the
/// scripts define. It reads the schemas of files, but changes neither a file nor the session.
///
///     for (const Diagnostic& found : Checker(ctx).Check(script)) std::cerr << found.Render();
class BOWSTRING_API Checker {
 public:
  explicit Checker(const SessionContext& session);

  /// \brief Every error that does not follow from another, and the warnings, in the text's order.
  std::vector<Diagnostic> Check(std::string_view script);

  /// \brief The script with its columns' names qualified, and nothing else changed that a result
  /// does not need. Fails with the first error, but takes results whose names clash.
  arrow::Result<std::string> Qualify(std::string_view script);

 private:
  std::shared_ptr<Session> session_;
};

}  // namespace bowstring
