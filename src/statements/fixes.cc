// Advice proposes fixes from what it sees at the fault. Here each is applied and the statement is
// planned again. A fix that brings on a further clash, as `a.id` does beside another `id` in the
// select list, takes in a fix for that too. Only the fixes that get furthest are offered.
#include "statements/fixes.h"

#include <algorithm>
#include <map>
#include <tuple>

#include "binder/advice/rewrites.h"
#include "common/collections.h"
#include "common/identifier.h"
#include "common/suggestions.h"
#include "sql/comparisons.h"
#include "sql/lexer.h"

namespace bowstring {
namespace {

using enum ErrorCode;

// Best first.
enum class Verdict : uint8_t {
  kPlans,
  kPlansWithAggregate,  // Only once a column is put in any_value, which few will have meant.
  kLeavesOldFaults,
  kShowsNewFaults,
  kFails,
};

bool IsDuplicate(ErrorCode code) { return code == kDuplicateColumn || code == kDuplicateOutput; }

bool IsClash(ErrorCode code) {
  return code == kAmbiguousColumn || code == kDuplicateAlias || IsDuplicate(code);
}

bool IsUnknownName(ErrorCode code) {
  return code == kUnknownColumn || code == kUnknownTable || code == kUnknownField;
}

// For a name that is twice in a list of any kind: renaming it, and leaving its item out.
std::vector<Fix> ListFixes(const std::string& sql, size_t start, Span name) {
  const std::vector<Token> tokens = LexStatement(sql, &start);
  const auto at =
      std::ranges::find(tokens, name.begin, [](auto& token) { return token.span.begin; });
  if (at == tokens.end() || at == tokens.begin()) return {};
  std::vector<Fix> fixes;
  if (at->span == name && at->kind != Token::Kind::kSymbol) {
    const std::string unused = UnusedName(at->text, [&](const std::string& text) {
      return std::ranges::any_of(tokens,
                                 [&](auto& own) { return EqualsIgnoreCase(own.text, text); });
    });
    fixes.push_back({name, QuoteIfNeeded(unused), "name it " + QuoteIfNeeded(unused)});
  }
  auto first = at - 1;
  for (int depth = 0; first->key != "," || depth < 0; --first) {
    depth += NestingOf(*first);
    if (depth > 0 || first == tokens.begin()) return fixes;
  }
  auto end = at;
  for (int depth = 0; end->kind != Token::Kind::kEnd; ++end) {
    depth += NestingOf(*end);
    const bool is_past = end->span.begin >= name.end && (end->key == "," || end->key == "from");
    if (depth < 0 || (depth == 0 && is_past)) break;
  }
  fixes.push_back({{first->span.begin, (end - 1)->span.end}, "", "leave it out"});
  return fixes;
}

std::string Applied(std::string sql, const Fix& fix) {
  return std::move(sql.replace(fix.span.begin, fix.span.end - fix.span.begin, fix.replacement));
}

size_t CountSelfComparisons(std::string_view sql) {
  return std::ranges::count_if(OneSidedComparisons(sql), &OneSided::has_equal_sides);
}

// First those that keep a join between two relations, and then those of the first fix's table.
std::vector<Fix> FollowUps(const std::string& sql, const Diagnostic& fault, const Fix& first) {
  const std::string table = first.replacement.substr(0, first.replacement.rfind('.') + 1);
  std::multimap<std::tuple<size_t, size_t, bool>, Fix> ranked;
  for (const Fix& fix : fault.fixes) {
    const std::vector<OneSided> all = OneSidedComparisons(Applied(sql, fix));
    ranked.emplace(std::tuple(std::ranges::count_if(all, &OneSided::has_equal_sides), all.size(),
                              !fix.replacement.starts_with(table)),
                   fix);
  }
  std::vector<Fix> fixes = Map(ranked, [](const auto& entry) { return entry.second; });
  if (IsDuplicate(fault.code) && fixes.empty()) return ListFixes(sql, 0, fault.span);
  return fixes;
}

// The hint for the fixes that are left, and then those of its lines that are about none.
std::string Rewritten(const Diagnostic& error, const std::vector<Fix>& left) {
  std::vector<std::string> lines;
  if (!left.empty()) lines.push_back(HintFor(error.code, left));
  for (size_t at = 0; at < error.hint.size() && !error.fixes.empty();) {
    const size_t end = std::min(error.hint.find("\nor ", at), error.hint.size());
    const std::string line = error.hint.substr(at, end - at);
    const auto is_in_line = [&](const Fix& fix) {
      return line.find(fix.description.empty() ? fix.replacement : fix.description) != line.npos;
    };
    if (at > 0 && std::ranges::none_of(error.fixes, is_in_line)) lines.push_back(line);
    at = end + std::string_view("\nor ").size();
  }
  return JoinTexts(lines, "\nor ");
}

}  // namespace

// The statement after some edits.
struct FixPlanner::Draft {
  std::string sql;
  // The bytes at its start and at its end that no edit has touched.
  size_t head;
  size_t tail;
  std::vector<Diagnostic> faults{};
  bool adds_aggregate = false;
};

struct FixPlanner::Trial {
  Verdict verdict;
  // As it was proposed, and with what it has taken in.
  Fix proposed{};
  Fix whole = proposed;
  // Such as `a.id = a.id`, which plans but is never meant.
  size_t self_comparisons = 0;

  auto rank() const { return std::pair(verdict, self_comparisons); }
};

FixPlanner::FixPlanner(const std::string& source, Span statement, Goal goal, FindErrors find_errors)
    : source_(source),
      statement_(statement),
      goal_(goal),
      find_errors_(std::move(find_errors)),
      // A long statement with many faults must not take time in proportion to their product.
      budget_((512 << 10) + (kMostFixes * (statement.end - statement.begin))) {}

void FixPlanner::Plan(Diagnostic* error) {
  const auto try_fix = [&](const Fix& fix) { return Try(*error, fix); };
  std::vector<Trial> trials = Map(error->fixes, try_fix);
  const auto best = [&] {
    return (trials.empty() ? Trial{Verdict::kFails} : std::ranges::min(trials, {}, &Trial::rank))
        .rank();
  };
  if (IsDuplicate(error->code) && best().first != Verdict::kPlans)
    Extend(&trials, Map(ListFixes(source_, statement_.begin, error->span), try_fix));
  const size_t tried = trials.size();
  std::erase_if(trials, [wanted = best()](const Trial& trial) {
    return trial.rank() != wanted || trial.verdict == Verdict::kFails;
  });
  // It would pass for the only way, where the others have merely not been tried.
  if (budget_ == 0 && tried > 1 && trials.size() == 1) trials.clear();
  const bool has_changed = trials.size() < tried || tried > error->fixes.size();
  // A fix that could not be tried is not known to be wrong, so the hint may stay.
  if (has_changed && (budget_ > 0 || !trials.empty()))
    error->hint = Rewritten(*error, Map(trials, [](const Trial& trial) { return trial.proposed; }));
  error->fixes = Map(trials, [](const Trial& trial) { return trial.whole; });
}

FixPlanner::Trial FixPlanner::Try(const Diagnostic& error, const Fix& fix) {
  const uint32_t start = statement_.begin;
  if (fix.span.begin < start || fix.span.end > statement_.end) return {Verdict::kFails, fix};
  const size_t size = statement_.end - start;
  const Fix edit{{fix.span.begin - start, fix.span.end - start}, fix.replacement};
  const std::optional<Draft> draft = Edited({TextAt(source_, statement_), size, size}, edit);
  if (!draft) return {Verdict::kFails, fix};

  if (const std::optional<Draft> whole = Complete(error, *draft, edit)) {
    const Span changed{static_cast<uint32_t>(start + whole->head),
                       static_cast<uint32_t>(statement_.end - whole->tail)};
    return {whole->adds_aggregate ? Verdict::kPlansWithAggregate : Verdict::kPlans,
            fix,
            {changed, whole->sql.substr(whole->head, whole->sql.size() - whole->tail - whole->head),
             fix.description},
            CountSelfComparisons(whole->sql)};
  }
  const std::vector<size_t> fresh = NewFaults(error, *draft);
  const auto is_due_to_fix = [&](size_t index) {
    const Diagnostic& fault = draft->faults[index];
    const bool is_there =
        fault.span.begin < draft->sql.size() - draft->tail && fault.span.end > draft->head;
    return (fault.code == error.code && fault.message == error.message) ||
           (fault.code == kSyntaxError &&
            (is_there || error.code != kSyntaxError || goal_ == Goal::kOwnFault)) ||
           (IsUnknownName(fault.code) && is_there);
  };
  if (std::ranges::any_of(fresh, is_due_to_fix)) return {Verdict::kFails, fix};
  return {fresh.empty() ? Verdict::kLeavesOldFaults : Verdict::kShowsNewFaults, fix};
}

std::optional<FixPlanner::Draft> FixPlanner::Complete(const Diagnostic& error, const Draft& draft,
                                                      const Fix& first) {
  constexpr int kMostEdits = 64;
  Draft current = draft;
  for (int edits = 0; edits < kMostEdits; ++edits) {
    const std::vector<size_t> fresh = NewFaults(error, current);
    const Diagnostic* next = fresh.empty() ? nullptr : &current.faults[fresh[0]];
    if (goal_ == Goal::kWholeStatement && IsClash(error.code)) {
      const auto clash = std::ranges::find_if(current.faults, IsClash, &Diagnostic::code);
      if (clash != current.faults.end()) next = &*clash;
    }
    if (next == nullptr) return current;
    // Only a renamed relation or column makes a name unknown that a fix can tell the meaning of.
    const bool follows = IsClash(next->code) ||
                         (IsClash(error.code) && IsUnknownName(next->code)) ||
                         (IsClash(error.code) && next->code == kUngroupedColumn);
    if (!follows) return std::nullopt;

    // Greedily: the first that adds no fault, or else the one that leaves the fewest.
    std::optional<Draft> best;
    for (const Fix& fix : FollowUps(current.sql, *next, first)) {
      std::optional<Draft> tried = Edited(current, fix);
      if (!tried || std::ranges::count(tried->faults, kSyntaxError, &Diagnostic::code) > 0)
        continue;
      if (!best || tried->faults.size() < best->faults.size()) best = std::move(tried);
      if (best->faults.size() < current.faults.size()) break;
    }
    if (!best) return std::nullopt;
    best->adds_aggregate = current.adds_aggregate || next->code == kUngroupedColumn;
    current = std::move(*best);
  }
  return std::nullopt;
}

std::optional<FixPlanner::Draft> FixPlanner::Edited(const Draft& draft, const Fix& edit) {
  budget_ -= std::min(budget_, draft.sql.size());
  if (budget_ == 0 || edit.span.end > draft.sql.size()) return std::nullopt;
  Draft edited{Applied(draft.sql, edit), std::min<size_t>(draft.head, edit.span.begin),
               std::min(draft.tail, draft.sql.size() - edit.span.end)};
  edited.faults = find_errors_(edited.sql);
  return edited;
}

std::vector<size_t> FixPlanner::NewFaults(const Diagnostic& error, const Draft& draft) {
  if (draft.faults.empty()) return {};
  if (!original_faults_) original_faults_ = find_errors_(TextAt(source_, statement_));
  // Edits move faults, so they are told by what they say.
  std::map<std::pair<ErrorCode, std::string>, int> old;
  for (const Diagnostic& fault : *original_faults_) ++old[{fault.code, fault.message}];
  --old[{error.code, error.message}];
  std::vector<size_t> fresh;
  for (size_t i = 0; i < draft.faults.size(); ++i) {
    if (--old[{draft.faults[i].code, draft.faults[i].message}] < 0) fresh.push_back(i);
  }
  return fresh;
}

}  // namespace bowstring
