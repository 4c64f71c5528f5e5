// The parts of a file's path. These look only at the text.
#include <algorithm>

#include "common/identifier.h"
#include "functions/registry.h"
#include "functions/text/overloads.h"
#include "functions/vectorize.h"
#include "vector/take.h"

namespace bowstring {
namespace {

// The characters that separate a path's parts.
Result<Text> SlashesOf(Text name) {
  if (name == "both_slash") return Text("/\\");
  if (name == "forward_slash" || name == "system") return Text("/");
  if (name == "backslash") return Text("\\");
  return Error(ErrorCode::kInvalidArgument, QuoteString(name), " does not name a path's separator")
      .Detail("the names are 'both_slash', 'forward_slash', 'backslash' and 'system'")
      .ToStatus();
}

Result<std::vector<Text>> PathParts(Text path, Text separator) {
  ASSIGN_OR_RETURN(const Text slashes, SlashesOf(separator));
  std::vector<Text> parts;
  if (path.find_first_of(slashes) == 0) parts.push_back(path.substr(0, 1));
  for (size_t at = 0; (at = path.find_first_not_of(slashes, at)) != Text::npos;
       at += parts.back().size()) {
    CheckGrowth(parts, 1);
    parts.push_back(path.substr(at, path.find_first_of(slashes, at) - at));
  }
  return parts;
}

Result<Text> TopDirectory(Text path, Text separator) {
  ASSIGN_OR_RETURN(const Text slashes, SlashesOf(separator));
  const size_t first = path.find_first_of(slashes);
  return first == Text::npos ? Text() : path.substr(0, std::max<size_t>(first, 1));
}

Result<Text> DirectoryPath(Text path, Text separator) {
  ASSIGN_OR_RETURN(const Text slashes, SlashesOf(separator));
  const size_t last = path.find_last_of(slashes);
  if (last == Text::npos) return Text();
  return path.size() == 1 ? path : path.substr(0, last);
}

Result<Text> FileName(Text path, bool trims_extension, Text separator) {
  ASSIGN_OR_RETURN(const Text slashes, SlashesOf(separator));
  const Text name = path.substr(path.find_last_of(slashes) + 1);
  return trims_extension ? name.substr(0, name.rfind('.')) : name;
}

// An option that is left out, or is NULL, has its default.
std::vector<BoundFunction> WithPathOptions(const BoundFunction& function,
                                           const std::vector<Value>& defaults) {
  BoundFunction lenient =
      MakeScalar(function.argument_types, function.result_type, Nulls::kHandled,
                 [kernel = function.scalar, defaults](std::span<const Vector> given, size_t size) {
                   std::vector<Vector> all(given.begin(), given.end());
                   for (size_t i = 1; i < all.size(); ++i) {
                     if (all[i].validity() == nullptr) continue;
                     std::vector<RowIndex> rows(size);
                     for (RowIndex row = 0; row < size; ++row)
                       rows[row] = all[i].IsNull(row) ? size : row;
                     all[i] = Take(Concatenate(std::array{all[i], defaults[i - 1].vector()}), rows);
                   }
                   return kernel->Evaluate(all, size);
                 });
  std::vector overloads = WithDefaults(lenient, defaults);
  // Only the longest takes a separator, which may be no separator's name.
  overloads[0].can_fail = true;
  return overloads;
}

}  // namespace

void RegisterPaths(FunctionRegistry* r) {
  const Value both = Value::String("both_slash");
  r->BeginCategory("Paths");
  r->Add({"parse_path", "parse_path(path[, separator])",
          "A path's parts, as a list. The separator is 'both_slash' by default, or "
          "'forward_slash', 'backslash' or 'system'.",
          "parse_path('/data/a.csv')", "['/', 'data', 'a.csv']"},
         WithPathOptions(Vectorize(PathParts), {both}));
  r->Add({"parse_dirname", "parse_dirname(path[, separator])", "Its topmost folder, or ''.",
          "parse_dirname('data/2024/a.csv')", "data"},
         WithPathOptions(Vectorize(TopDirectory), {both}));
  r->Add({"parse_dirpath", "parse_dirpath(path[, separator])", "What is before its last separator.",
          "parse_dirpath('data/2024/a.csv')", "data/2024"},
         WithPathOptions(Vectorize(DirectoryPath), {both}));
  std::vector names = WithPathOptions(Vectorize(FileName), {Value::Boolean(false), both});
  const auto whole_name = [](Text path, Text separator) {
    return FileName(path, false, separator);
  };
  names.push_back(WithPathOptions(Vectorize(whole_name), {both})[0]);
  r->Add({"parse_filename", "parse_filename(path[, trim_extension][, separator])",
          "What is after its last separator.", "parse_filename('data/a.csv', true)", "a"},
         names);
}

}  // namespace bowstring
