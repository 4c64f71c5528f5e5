// From SQL's paths, options and type names to a FileSource.
#pragma once

#include <map>
#include <memory>
#include <string>
#include <vector>

#include "functions/function.h"
#include "tables/file_source.h"

namespace bowstring {

using SourcePtr = std::shared_ptr<FileSource>;

// A list is a list, a struct is a list by name, and anything else is its text.
Result<FileOption> ToFileOption(const Value& value);
Result<FileOptions> ToFileOptions(const std::map<std::string, Value>& values);

// `context` gives a declared TIMESTAMPTZ its zone.
Result<SourcePtr> MakeFileSource(const std::vector<std::string>& paths,
                                 std::optional<FileFormat> format, const FileOptions& options,
                                 const FileAccess& access, const BindContext& context,
                                 DeclaredColumns declared = {});

}  // namespace bowstring
