// Values and diagnostics as JSON.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include <bowstring/api.h>

namespace bowstring::shell {

std::string JsonString(std::string_view text);

// Lists are arrays and structs objects. Whatever JSON has no type for is a string.
arrow::Result<std::vector<std::string>> JsonValues(const arrow::Array& values);

std::string JsonDiagnostic(const Diagnostic& diagnostic);

}  // namespace bowstring::shell
