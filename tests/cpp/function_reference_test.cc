// docs/functions.md is written from the registry, and each of its examples runs.
#include <cstdlib>
#include <fstream>
#include <regex>
#include <sstream>

#include <gtest/gtest.h>

#include "binder/binder.h"
#include "common/collections.h"
#include "common/strings.h"
#include "functions/registry.h"
#include "support/results.h"

namespace bowstring {
namespace {

constexpr const char* kPath = "docs/functions.md";
constexpr std::string_view kMarker =
    "<!-- The rest is generated: BOWSTRING_UPDATE_DOCS=1 ./dev test -->\n";

std::string Code(std::string_view text) {
  return "`" + std::regex_replace(std::string(text), std::regex("\\|"), "\\|") + "`";
}

std::vector<FunctionEntry> Entries() {
  std::vector<FunctionEntry> entries = Map(Binder::SpecialFormDocs(), [](const FunctionDoc& doc) {
    return FunctionEntry{.doc = doc, .category = "Special forms"};
  });
  Extend(&entries, FunctionRegistry::BuiltIn().entries());
  return entries;
}

std::string Reference() {
  std::string text;
  std::string_view category;
  for (const FunctionEntry& entry : Entries()) {
    if (std::exchange(category, entry.category) != entry.category) {
      text += Concat("\n## ", category,
                     "\n\n| Function | Gives | Example | Result |\n| --- | --- | --- | --- |\n");
    }
    const auto forms = Map(SplitText(entry.doc.signature, ';'),
                           [](std::string_view form) { return Code(std::string(Trim(form))); });
    const auto names = entry.doc.AllNames();
    const std::string aliases =
        names.size() > 1 ? " Also " + JoinTexts(Map(std::span(names).subspan(1), Code)) + "." : "";
    text += Concat("| ", JoinTexts(forms), " | ", entry.doc.description, aliases, " | ",
                   Code(entry.doc.example), " | ", Code(entry.doc.expected), " |\n");
  }
  return text;
}

TEST(FunctionReferenceTest, EveryExampleGivesItsResult) {
  for (const FunctionEntry& entry : Entries()) {
    const Lines lines = LinesOf(SessionContext().Sql(Concat("SELECT ", entry.doc.example)));
    EXPECT_EQ(JoinTexts({lines.begin() + 1, lines.end()}), entry.doc.expected)
        << entry.doc.example << ": " << lines[0];
  }
}

TEST(FunctionReferenceTest, TheDocumentIsCurrent) {
  std::ostringstream file;
  file << std::ifstream(kPath).rdbuf();
  const size_t marker = file.str().find(kMarker);
  ASSERT_NE(marker, std::string::npos);
  const std::string current = file.str().substr(0, marker + kMarker.size()) + Reference();
  if (std::getenv("BOWSTRING_UPDATE_DOCS") != nullptr) {
    std::ofstream(kPath) << current;
    return;
  }
  EXPECT_TRUE(file.str() == current) << kPath << " is out of date; see the comment in it";
}

}  // namespace
}  // namespace bowstring
