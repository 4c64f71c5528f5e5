// Panic-mode recovery. After an error the
// parser skips to a token that it can go on from: a comma, a closing bracket or the keyword of a
// clause. A hole takes the place of an expression, and keeps the parts of it that were whole. A
// closing bracket that the statement lacks is assumed before the next clause.
//
// No error is reported until a token has been read since the last. The work for one error is linear
// in the statement, and the errors are limited in number. Without a Recovery, all of this is off.
#include "sql/parser/recovery.h"

#include <array>

#include "common/strings.h"
#include "sql/split.h"

namespace bowstring::parser {
namespace {

constexpr size_t kMostErrors = 20;
constexpr size_t kMostFailures = 200;

std::vector<std::string> DeclaredNames(const std::vector<Token>& tokens) {
  std::vector<std::string> names;
  for (size_t i = 1; i + 1 < tokens.size(); ++i) {
    const std::string& before = tokens[i - 1].key;
    const std::string& after = tokens[i + 1].key;
    const bool names_cte = after == "as" && tokens[i + 2].key == "(";
    if (names_cte || before == "as" || before == "for" || before == "lambda" || after == "->")
      names.push_back(tokens[i].text);
  }
  return names;
}

}  // namespace

bool IsFatal(ErrorCode code) {
  using enum ErrorCode;
  return code == kLimitExceeded || code == kOutOfMemory || code == kCancelled || code == kTimeout ||
         code == kInternal;
}

Recovery::Recovery(const std::vector<Token>& tokens) : is_stray(tokens.size()) {
  std::array<size_t, 3> open{};
  for (size_t i = 0; i < tokens.size(); ++i) {
    const Token& token = tokens[i];
    if (token.kind == Token::Kind::kInvalid && errors.size() < kMostErrors)
      errors.push_back(
          {.code = ErrorCode::kSyntaxError, .message = token.text, .span = token.span});
    // What follows it may be the rest of its text.
    if (IsUnclosed(token)) quiet_from = std::min(quiet_from, i);
    const int nesting = NestingOf(token);
    if (nesting == 0) continue;
    size_t& count = open.at(std::string_view("()[]{}").find(token.key) / 2);
    is_stray[i] = nesting < 0 && count == 0;
    if (!is_stray[i]) count = nesting > 0 ? count + 1 : count - 1;
    damage.has_unpaired_brackets |= is_stray[i];
  }
  has_unclosed_bracket = open != decltype(open){};
  damage.has_unpaired_brackets |= has_unclosed_bracket;
  if (damage.has_unpaired_brackets) damage.declared = DeclaredNames(tokens);
}

std::optional<ast::Statement> Parser::RecoveredStatement() {
  std::optional<ast::Statement> statement;
  Try([&] { statement = Statement(); });
  return statement;
}

size_t Parser::failures() const { return recovery_ != nullptr ? recovery_->failures : 0; }
size_t Parser::repairs() const { return recovery_ != nullptr ? recovery_->repairs : 0; }

void Parser::Report(const Status& failure) {
  if (recovery_ == nullptr) throw Failure(failure);
  Diagnostic error = Diagnostic::From(failure);
  if (IsFatal(error.code) || ++recovery_->failures > kMostFailures) throw Failure(failure);
  // Running takes a keyword for the missing name, and its error replaces only the first of these.
  const bool is_quiet = at_ < recovery_->quiet_until || at_ >= recovery_->quiet_from ||
                        Peek().kind == Token::Kind::kInvalid ||
                        (LacksName() && !recovery_->errors.empty());
  if (!is_quiet && recovery_->errors.size() < kMostErrors)
    recovery_->errors.push_back(std::move(error));
  recovery_->has_misplaced_token |= recovery_->is_stray[at_];
  Quieten();
}

void Parser::Quieten() { recovery_->quiet_until = at_ + 1; }

void Parser::ReportMisplaced(std::string_view expected) {
  if (recovery_ == nullptr) Expected(expected);
  if (std::exchange(recovery_->has_misplaced_token, true) &&
      recovery_->damage.has_unpaired_brackets)
    Quieten();
  Report(Unexpected(expected));
  ++recovery_->repairs;
}

void Parser::ReportMisplaced() {
  ReportMisplaced(recovery_->bracketed_queries > 0 ? "\")\"" : "the end of the statement");
}

bool Parser::TryRecovering(const std::function<void()>& parse) {
  const size_t first = at_;
  try {
    parse();
    return true;
  } catch (const Failure& failure) {
    Report(failure.status);
  }
  if (at_ > first) ++recovery_->repairs;
  int open = 0;
  for (size_t i = first; i < at_; ++i) open = std::max(open + NestingOf(tokens_[i]), 0);
  for (; open > 0; --open) {
    SkipInBrackets({});
    if (NestingOf(Peek()) < 0) ++at_;
  }
  Quieten();
  return false;
}

NodePtr Parser::Hole(size_t first, NodeList parts) const {
  return Make(first, syntax::Parameter{}, std::move(parts));
}

NodePtr Parser::RecoverExpression(size_t first, const std::function<NodePtr()>& parse) {
  NodeList& operands = recovery_->operands;
  // The left operand of an infix operator is there already.
  const size_t mark = operands.size() - (first < at_ && !operands.empty() ? 1 : 0);
  const size_t before = repairs();
  NodePtr node;
  if (!TryRecovering([&] { node = parse(); })) {
    if (at_ == first) SkipBadName();
    DoubtConnectives(first);
    const auto parts = std::span(operands).subspan(std::min(mark, operands.size()));
    node = Hole(first, {parts.begin(), parts.end()});
  } else if (repairs() > std::max(before, recovery_->covered_repairs)) {
    node = Hole(first, {node});
  }
  if (repairs() > before) recovery_->covered_repairs = repairs();
  operands.resize(std::min(mark, operands.size()));
  return operands.emplace_back(std::move(node));
}

// Beside a hole, AND or OR may be a word too many, and its other term no condition.
void Parser::DoubtConnectives(size_t first) {
  const auto doubt = [&](size_t token) {
    if (token == 0 || (tokens_[token].key != "and" && tokens_[token].key != "or")) return;
    recovery_->damage.doubtful.push_back(
        {tokens_[token - 1].span.end, tokens_[token + 1].span.begin});
  };
  if (first > 0) doubt(first - 1);
  doubt(at_);
}

void Parser::ForgetOperand() {
  if (recovery_ != nullptr && !recovery_->operands.empty()) recovery_->operands.pop_back();
}

bool Parser::Synchronize(Keys followers) {
  if (recovery_ == nullptr || AtAny(followers) || AtBoundary()) return false;
  ReportMisplaced();
  SkipTo(followers);
  return true;
}

bool Parser::ResumeInBrackets() {
  if (recovery_ == nullptr || At(")")) return false;
  ReportMisplaced("\")\"");
  SkipInBrackets(",");
  return Accept(",") && !At(")");
}

void Parser::Close(std::string_view bracket) {
  ReportMisplaced(Quoted(bracket));
  SkipInBrackets({});
  Accept(bracket);
  Quieten();
}

void Parser::SkipRest() {
  const size_t first = std::exchange(at_, tokens_.size() - 1);
  NoteSkipped(first);
}

void Parser::Assume(std::string_view key) {
  if (recovery_ == nullptr || At(key)) {
    Expect(key);
    return;
  }
  const size_t first = at_;
  Try([&] { Expect(key); });
  if (At(key, 1) || (key.size() > 2 && Resembles(Peek(), key))) ++at_;
  DoubtNamesBefore(first);
  Accept(key);
  Quieten();
}

void Parser::NoteRole(WordRole::Kind kind) {
  size_t ahead = 0;
  while (at_ + ahead < recovery_->word && At(".", ahead + 1)) ahead += 2;
  if (at_ + ahead == recovery_->word && recovery_->role.kind == WordRole::Kind::kOther)
    recovery_->role.kind = kind;
}

Name Parser::TargetName() {
  Expects(WordRole::Kind::kTable);
  Name name = DottedName();
  if (recovery_ != nullptr) recovery_->role.target = name;
  return name;
}

}  // namespace bowstring::parser
