// Writing a result to standard output.
#pragma once

#include <functional>
#include <map>
#include <string>

#include <bowstring/api.h>

namespace bowstring::shell {

using Writer = std::function<arrow::Status(arrow::RecordBatchReader&)>;

// By the name that --format takes.
const std::map<std::string, Writer>& Writers();

}  // namespace bowstring::shell
