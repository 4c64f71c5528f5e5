// Every function has cases for awkward input in tests/sql/functions. A line such as
// `# case: null` above a record makes it such a case for each function that it calls.
#include <map>
#include <set>

#include <arrow/type.h>
#include <gtest/gtest.h>

#include "functions/registry.h"
#include "slt/slt_file.h"
#include "sql/lexer.h"

namespace bowstring {
namespace {

using Kinds = std::set<std::string>;

std::map<std::string_view, Kinds> KindsOfCases() {
  std::map<std::string_view, Kinds> found;
  for (const auto& file : std::filesystem::directory_iterator("tests/sql/functions")) {
    for (const SltRecord& record : ReadSlt(file.path())) {
      size_t position = 0;
      const std::vector<Token> tokens = LexStatement(record.sql, &position);
      for (size_t i = 0; i + 1 < tokens.size(); ++i) {
        const std::string& key = tokens[i].key;
        const bool is_call =
            tokens[i + 1].key == "(" || IsOperatorName(key) || key == "like" || key == "ilike";
        if (const FunctionEntry* entry = is_call ? FunctionRegistry::BuiltIn().Find(key) : nullptr)
          found[entry->name].insert(record.cases.begin(), record.cases.end());
      }
    }
  }
  return found;
}

// Whether some call of up to three arguments takes a column of this type as it is.
bool Takes(const FunctionEntry& entry, const LogicalType& type) {
  const std::array<Argument, 5> others = {Argument{type},
                                          {LogicalType::Varchar(), Value::String("day")},
                                          {LogicalType::Integer(), Value::Int32(1)},
                                          {LogicalType::Integer()},
                                          {LogicalType::Timestamp()}};
  std::vector<std::vector<Argument>> calls = {{{type}}};
  for (const Argument& second : others) {
    calls.push_back({{type}, second});
    calls.push_back({second, {type}});
    for (const Argument& third : others) calls.push_back({{type}, second, third});
  }
  return std::ranges::any_of(calls, [&](const std::vector<Argument>& arguments) {
    return BindFunction(entry.name, arguments, {}).ok();
  });
}

Kinds KindsNeeded(const FunctionEntry& entry) {
  const bool is_scalar = entry.kind == FunctionKind::kScalar;
  const bool takes_nothing =
      BindFunction(entry.name, {}, {}).ok() && !Takes(entry, LogicalType::BigInt());
  if (is_scalar && takes_nothing) return {};
  Kinds kinds = {"null", "extreme"};
  if (Takes(entry, LogicalType::Varchar()) || Takes(entry, LogicalType(TypeId::kBlob)) ||
      Takes(entry, LogicalType::List(LogicalType::Varchar())))
    kinds.insert({"empty", "non-ascii"});
  if (!is_scalar || Takes(entry, LogicalType::List(LogicalType::Integer()))) kinds.insert("empty");
  return kinds;
}

TEST(FunctionCasesTest, EveryFunctionHasACaseOfEachKindOfInputThatItTakes) {
  const auto found = KindsOfCases();
  for (const FunctionEntry& entry : FunctionRegistry::BuiltIn().entries()) {
    const auto own = found.find(entry.name);
    if (own == found.end()) {
      ADD_FAILURE() << "no case calls " << entry.name;
      continue;
    }
    for (const std::string& kind : KindsNeeded(entry))
      EXPECT_TRUE(own->second.contains(kind)) << entry.name << " has no `# case: " << kind << "`";
  }
}

}  // namespace
}  // namespace bowstring
