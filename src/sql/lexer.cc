#include "sql/lexer.h"

#include <array>
#include <charconv>
#include <optional>

#include <arrow/util/string.h>
#include <arrow/util/utf8.h>

#include "common/error.h"
#include "common/limits.h"
#include "common/strings.h"
#include "runtime/steps.h"

namespace bowstring {
namespace {

using Kind = Token::Kind;

bool IsDigit(char c) { return c >= '0' && c <= '9'; }
bool StartsWord(char c) {
  return ((c | 0x20) >= 'a' && (c | 0x20) <= 'z') || c == '_' || (c & 0x80) != 0;
}
bool ContinuesWord(char c) { return StartsWord(c) || IsDigit(c) || c == '$'; }

class Lexer {
 public:
  Lexer(std::string_view sql, size_t* position) : sql_(sql), at_(*position) {}

  Token Next() {
    const bool closed = SkipBlanks();
    const size_t begin = at_;
    Token token = closed ? Scan() : Invalid("the comment is not closed", sql_.size());
    token.span = {static_cast<uint32_t>(begin), static_cast<uint32_t>(at_)};
    if (token.kind != Kind::kBinary && !arrow::util::ValidateUTF8(token.text)) {
      return {Kind::kInvalid, "the text is not UTF-8", "", token.span};
    }
    return token;
  }

 private:
  char Peek(size_t ahead = 0) const { return at_ + ahead < sql_.size() ? sql_[at_ + ahead] : '\0'; }
  bool At(std::string_view text) const {
    return Peek() == text[0] && sql_.substr(at_).starts_with(text);
  }

  Token Invalid(std::string why, size_t end) {
    at_ = end;
    return {Kind::kInvalid, std::move(why)};
  }

  std::string While(bool (*test)(char)) {
    const size_t begin = at_;
    while (test(Peek())) ++at_;
    return std::string(sql_.substr(begin, at_ - begin));
  }

  // False at a comment that never ends.
  bool SkipBlanks() {
    constexpr std::string_view kByteOrderMark = "\xEF\xBB\xBF";
    for (;;) {
      if (Peek() == ' ' || (Peek() >= '\t' && Peek() <= '\r')) {
        ++at_;
      } else if (At(kByteOrderMark)) {
        at_ += kByteOrderMark.size();
      } else if (At("--")) {
        at_ = std::min(sql_.find_first_of("\r\n", at_), sql_.size());
      } else if (At("/*")) {
        size_t end = at_ + 2;
        for (int depth = 1; depth > 0;) {
          if (end >= sql_.size()) return false;
          const std::string_view pair = sql_.substr(end, 2);
          const int change = static_cast<int>(pair == "/*") - static_cast<int>(pair == "*/");
          depth += change;
          end += change != 0 ? 2 : 1;
        }
        at_ = end;
      } else {
        return true;
      }
    }
  }

  Token Scan() {
    if (at_ == sql_.size()) return {};
    const char c = Peek();
    if (c == '\'') return Enclosed(Kind::kString, false);
    if (const std::string_view tag = DollarTag(); !tag.empty()) return DollarQuoted(tag);
    if (c == '"' || c == '`') return Enclosed(Kind::kQuotedName, false);
    if (Peek(1) == '\'' && (c | 0x20) == 'n') {
      ++at_;
      return Enclosed(Kind::kString, false);
    }
    if (Peek(1) == '\'' && ((c | 0x20) == 'e' || (c | 0x20) == 'x')) {
      ++at_;
      return (c | 0x20) == 'e' ? Enclosed(Kind::kString, true) : Binary();
    }
    // The dot in t.1x or l[1].5 is no decimal point.
    const bool follows_name = at_ > 0 && (ContinuesWord(sql_[at_ - 1]) || sql_[at_ - 1] == '"');
    if (IsDigit(c) || (c == '.' && IsDigit(Peek(1)) && !follows_name)) return Number();
    if (StartsWord(c)) {
      const std::string word = While(ContinuesWord);
      return {Kind::kWord, word, AsciiLower(word)};
    }
    if (c == '?' || (c == '$' && Peek(1) != '$' && ContinuesWord(Peek(1)))) {
      ++at_;
      return {Kind::kParameter, c == '$' ? While(ContinuesWord) : ""};
    }
    if (c == ';') {
      ++at_;
      return {Kind::kEnd, ";"};
    }
    // These are the most frequent by far, and start no other symbol.
    if (c == '.' || c == ',' || c == '(' || c == ')') return Symbol({&c, 1});
    // A symbol comes before those that it starts with.
    for (const std::string_view symbol :
         {"<=>", "<->", "->>", "!~~*", "!~~", "!~*", "~~~", "~~*", "<=", ">=",
          "<>",  "!=",  "==",  "||",   "::",  ":=",  "=>",  "<<",  ">>", "**",
          "//",  "!~",  "~~",  "~*",   "->",  "@>",  "<@",  "&&",  "^@"}) {
      if (At(symbol)) return Symbol(symbol);
    }
    if (std::string_view("()[]{},.+-*/%^<>=&|~:@!#").find(c) != std::string_view::npos)
      return Symbol({&c, 1});
    return Invalid("this character has no meaning in SQL", at_ + 1);
  }

  Token Symbol(std::string_view symbol) {
    at_ += symbol.size();
    return {Kind::kSymbol, std::string(symbol), std::string(symbol)};
  }

  Token Enclosed(Kind kind, bool backslashes) {
    const char quote = sql_[at_++];
    Token token{kind};
    while (at_ < sql_.size()) {
      char c = sql_[at_++];
      if (c == quote) {
        if (Peek() != quote) {
          if (kind == Kind::kQuotedName && token.text.empty())
            return Invalid("a name cannot be empty", at_);
          return token;
        }
        ++at_;
      } else if (backslashes && c == '\\' && at_ < sql_.size()) {
        const std::optional<char> escaped = Escape();
        if (!escaped) return Invalid("this escape is not supported; use chr()", at_);
        c = *escaped;
      }
      token.text += c;
    }
    return Invalid("the quote is not closed", at_);
  }

  // The byte that follows a backslash in E'...': a letter's, or one in hexadecimal or octal.
  std::optional<char> Escape() {
    const size_t known = std::string_view("ntrbf\\'\"").find(Peek());
    if (known != std::string_view::npos) {
      ++at_;
      return "\n\t\r\b\f\\'\""[known];
    }
    const bool is_hex = Peek() == 'x';
    const std::string_view digits = sql_.substr(at_ + (is_hex ? 1 : 0), is_hex ? 2 : 3);
    uint8_t byte = 0;
    const auto read = std::from_chars(digits.begin(), digits.end(), byte, is_hex ? 16 : 8);
    if (read.ec != std::errc()) {
      ++at_;
      return std::nullopt;
    }
    at_ = read.ptr - sql_.data();
    return static_cast<char>(byte);
  }

  // $$ or $name$, if one starts here.
  std::string_view DollarTag() const {
    if (Peek() != '$' || IsDigit(Peek(1))) return {};
    size_t size = 1;
    while (Peek(size) != '$' && ContinuesWord(Peek(size))) ++size;
    return Peek(size) == '$' ? sql_.substr(at_, size + 1) : std::string_view();
  }

  Token DollarQuoted(std::string_view tag) {
    const size_t begin = at_ + tag.size();
    const size_t end = sql_.find(tag, begin);
    if (end == std::string_view::npos) return Invalid("the quote is not closed", sql_.size());
    at_ = end + tag.size();
    return {Kind::kString, std::string(sql_.substr(begin, end - begin))};
  }

  Token Binary() {
    Token token = Enclosed(Kind::kBinary, false);
    if (token.kind == Kind::kInvalid) return token;
    std::string bytes(token.text.size() / 2, '\0');
    if (!arrow::ParseHexValues(token.text, reinterpret_cast<uint8_t*>(bytes.data())).ok()) {
      return Invalid("a binary literal holds pairs of hexadecimal digits", at_);
    }
    return {Kind::kBinary, bytes};
  }

  Token Number() {
    const auto digits = [&] {
      std::string run = While(IsDigit);
      while (!run.empty() && Peek() == '_' && IsDigit(Peek(1))) {
        ++at_;
        run += While(IsDigit);
      }
      return run;
    };
    std::string text = digits();
    if (Peek() == '.') {
      text += sql_[at_++];
      text += digits();
    }
    const size_t sign = Peek(1) == '+' || Peek(1) == '-' ? 1 : 0;
    if ((Peek() | 0x20) == 'e' && IsDigit(Peek(1 + sign))) {
      text += sql_.substr(at_, 1 + sign);
      at_ += 1 + sign;
      text += digits();
    }
    if (While(ContinuesWord).empty()) return {Kind::kNumber, text};
    return Invalid("this is not a number, and a name that starts with a digit needs quotes", at_);
  }

  std::string_view sql_;
  size_t& at_;
};

}  // namespace

int NestingOf(const Token& token) {
  if (token.key == "(" || token.key == "[" || token.key == "{") return 1;
  return token.key == ")" || token.key == "]" || token.key == "}" ? -1 : 0;
}

std::vector<Token> LexStatement(std::string_view sql, size_t* position) {
  arrow::util::InitializeUTF8();
  Lexer lexer(sql, position);
  std::vector<Token> tokens;
  do {
    CountStep();
    tokens.push_back(lexer.Next());
    const size_t bytes = tokens.back().span.end - tokens[0].span.begin;
    const Status size =
        limits::kStatementBytes.Check(bytes) & limits::kStatementTokens.Check(tokens.size() - 1);
    if (size.ok()) continue;
    // A script goes on with its next statement.
    Token last = std::move(tokens.back());
    for (; last.kind != Kind::kEnd; last = lexer.Next()) CountStep();
    const Span start{tokens[0].span.begin, tokens[0].span.begin + 1};
    return {{Kind::kTooMuch, Diagnostic::From(size).message, "", start}, last};
  } while (tokens.back().kind != Kind::kEnd);
  return tokens;
}

}  // namespace bowstring
