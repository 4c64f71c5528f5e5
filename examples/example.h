// What the examples share: checking and reporting their outcome.
#pragma once

#include <iostream>
#include <string>

#include <bowstring/api.h>

namespace example {

// Shows the frame, and fails unless it has the rows of `expected`, which is a query.
inline arrow::Status Check(const bowstring::DataFrame& frame, const std::string& expected) {
  const bowstring::DataFrame rows = frame.Cache();
  ARROW_RETURN_NOT_OK(rows.Show());
  const bowstring::DataFrame wanted = bowstring::SessionContext().Sql(expected);
  ARROW_ASSIGN_OR_RAISE(const int64_t differences,
                        rows.ExceptAll(wanted).UnionAll(wanted.ExceptAll(rows)).Count());
  return differences == 0 ? arrow::Status::OK() : arrow::Status::Invalid("expected ", expected);
}

inline int ExitCode(const arrow::Status& status) {
  if (!status.ok()) std::cerr << bowstring::Diagnostic::From(status).Render() << '\n';
  return status.ok() ? 0 : 1;
}

}  // namespace example
