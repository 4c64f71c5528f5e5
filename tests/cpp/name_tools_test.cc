// Fixes, checking and qualifying, tried on every statement of the .slt files.
#include <regex>

#include <gmock/gmock.h>

#include "slt/slt_file.h"
#include "support/results.h"

namespace bowstring {
namespace {

constexpr std::string_view kError = "statement error ";

// A statement with RETURNING has rows too, but must run only once.
bool IsQuery(const SessionContext& ctx, const std::string& sql) {
  const auto statement = ctx.Prepare(sql);
  return statement.ok() && statement->is_query();
}

// Checking reads no rows, so it does not know the columns of a PIVOT that has to find its values.
bool HasUnlistedPivot(const std::string& sql) {
  static const std::regex kUnlisted(R"(\bPIVOT\b[\s\S]*\bON [\w, ]+USING)");
  return std::regex_search(sql, kUnlisted);
}

// Calls `visit` before each statement runs, with the code that it should fail with, or "ok".
template <typename Visit>
void ForEachStatement(Visit visit) {
  for (const auto& entry : std::filesystem::recursive_directory_iterator("tests")) {
    if (entry.path().extension() != ".slt") continue;
    SessionContext ctx;
    for (const SltRecord& record : ReadSlt(entry.path())) {
      const testing::ScopedTrace trace(entry.path().c_str(), record.line,
                                       record.sql.substr(0, 500));
      const bool fails = record.command.starts_with(kError);
      visit(ctx, record, fails ? record.command.substr(kError.size()) : "ok");
      if (!fails && !IsQuery(ctx, record.sql))
        ASSERT_EQ(CodeOf(ctx.Sql(record.sql).status()), "ok");
    }
  }
}

std::vector<Diagnostic> ErrorsOf(const SessionContext& ctx, const std::string& sql) {
  std::vector<Diagnostic> errors = Checker(ctx).Check(sql);
  std::erase_if(errors, [](const Diagnostic& found) { return found.is_warning(); });
  return errors;
}

bool IsAboutNames(const std::string& code) {
  return code.starts_with("unknown_") || code.starts_with("duplicate_") ||
         code == "ambiguous_column" || code == "ungrouped_column" || code == "syntax_error";
}

TEST(NameToolsTest, EveryFixMendsItsFault) {
  int fixes = 0;
  ForEachStatement([&](SessionContext& ctx, const SltRecord& record, const std::string& code) {
    if (!IsAboutNames(code)) return;
    const Diagnostic fault = Diagnostic::From(ctx.Sql(record.sql).Collect().status());
    if (*fault.source != record.sql) return;  // It is in a view.
    EXPECT_FALSE(fault.span.empty());
    for (const Fix& fix : fault.fixes) {
      ++fixes;
      const size_t size = fix.span.end - fix.span.begin;
      const std::string mended =
          std::string(record.sql).replace(fix.span.begin, size, fix.replacement);
      const auto moved = [&](size_t at) {
        return at < fix.span.end ? at : at + fix.replacement.size() - size;
      };
      for (const Diagnostic& left : ErrorsOf(ctx, mended)) {
        const bool is_there =
            left.span.begin < moved(fault.span.end) && left.span.end > moved(fault.span.begin);
        // The right column may still clash with another, or need grouping.
        const bool is_new = left.code != fault.code && (left.code == ErrorCode::kDuplicateOutput ||
                                                        left.code == ErrorCode::kUngroupedColumn ||
                                                        !IsAboutNames(CodeOf(left.ToStatus())));
        EXPECT_FALSE(left.code == ErrorCode::kSyntaxError || (!is_new && is_there))
            << mended << "\n"
            << left.Render();
      }
    }
  });
  EXPECT_GT(fixes, 70);
}

TEST(NameToolsTest, CheckingFindsWhatRunningFinds) {
  ForEachStatement([](SessionContext& ctx, const SltRecord& record, const std::string& code) {
    if (code != "ok" && (!IsAboutNames(code) || HasUnlistedPivot(record.sql))) return;
    Lines found;
    for (const Diagnostic& error : ErrorsOf(ctx, record.sql))
      found.push_back(CodeOf(error.ToStatus()));
    if (code == "ok")
      EXPECT_THAT(found, testing::IsEmpty());
    else
      EXPECT_THAT(found, testing::Contains(code));
  });
}

TEST(NameToolsTest, CheckingGetsPastAFaultAnywhere) {
  const std::regex word(R"(\b[a-z]\w*)");
  ForEachStatement([&](SessionContext& ctx, const SltRecord& record, const std::string&) {
    const std::string& sql = record.sql;
    if (!record.command.starts_with("query") || sql.size() > 200 || HasUnlistedPivot(sql)) return;
    for (std::sregex_iterator at(sql.begin(), sql.end(), word), end; at != end; ++at) {
      const std::string changed = std::string(sql).replace(at->position(), at->length(), "nope");
      const auto query = ctx.Prepare(changed);
      if (!query.ok() || !query->is_query()) continue;
      std::vector<Diagnostic> errors = ErrorsOf(ctx, changed);
      std::erase_if(errors, [](auto& error) { return error.code == ErrorCode::kDuplicateOutput; });
      EXPECT_EQ(errors.empty(), query->Execute().status().ok()) << changed;
    }
  });
}

TEST(NameToolsTest, QualifyingChangesNoResultAndLeavesNothingToDo) {
  int changed = 0;
  ForEachStatement([&](SessionContext& ctx, const SltRecord& record, const std::string& code) {
    if (code != "ok") return;
    const auto qualified = Checker(ctx).Qualify(record.sql);
    ASSERT_TRUE(qualified.ok()) << qualified.status();
    if (*qualified == record.sql) return;
    ++changed;
    SCOPED_TRACE(*qualified);
    EXPECT_EQ(Checker(ctx).Qualify(*qualified).ValueOr(""), *qualified);
    if (ctx.options().duplicate_output_names != DuplicateOutputNames::kQualify) {
      for (const Diagnostic& warning : Checker(ctx).Check(*qualified)) {
        if (warning.code == ErrorCode::kIntegerDivision) continue;
        EXPECT_THAT(warning.fixes, testing::IsEmpty()) << warning.Render();
      }
    }
    if (!IsQuery(ctx, record.sql)) return;
    if (record.command == "query nosort")
      EXPECT_EQ(LinesOf(ctx.Sql(*qualified), "\t"), record.expected);
    if (record.command == "query rowsort")
      EXPECT_EQ(SortedLinesOf(ctx.Sql(*qualified)), SortedLinesOf(ctx.Sql(record.sql)));
  });
  EXPECT_GT(changed, 180);
}

}  // namespace
}  // namespace bowstring
