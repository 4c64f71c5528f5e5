#pragma once

#include <map>
#include <memory>
#include <string>
#include <vector>

#include <arrow/type_fwd.h>

namespace bowstring {

/// \brief Values for a statement's `$1` or `?`, and `$name`, or the arguments of a table function.
/// A statement must use every one, and takes them as values, never as SQL.
///
///     ctx.Sql("SELECT * FROM t WHERE id = $1", {.positional = {arrow::MakeScalar(7)}});
struct Parameters {
  std::vector<std::shared_ptr<arrow::Scalar>> positional{};
  std::map<std::string, std::shared_ptr<arrow::Scalar>> named{};
};

}  // namespace bowstring
