// printf and format: reading their two syntaxes of placeholders.
#include <algorithm>

#include "common/collections.h"
#include "common/display.h"
#include "common/identifier.h"
#include "functions/registry.h"
#include "functions/text/format_spec.h"
#include "functions/text/utf8.h"
#include "functions/vectorize.h"

namespace bowstring {
namespace {

constexpr size_t kWidestField = 1'000'000;

// Fills in one row's format, which is the first of its arguments.
class FormatReader {
 public:
  FormatReader(std::span<const Vector> arguments, std::span<const LogicalType> types, size_t row)
      : arguments_(arguments),
        types_(types),
        row_(row),
        rest_(arguments[0].At<StringRef>(row).view()) {}

  // %[position$][flags][width][.precision][length]type
  Status Printf(std::string* out) {
    while (CopyUpTo(rest_.find('%'), out)) {
      rest_.remove_prefix(1);
      if (Accept("%")) {
        *out += '%';
        continue;
      }
      const std::optional<size_t> position = PrintfPosition();
      FormatSpec spec{.align = '>', .is_printf = true};
      for (bool more = true; more;) {
        if (Accept("-")) {
          spec.align = '<';
        } else {
          more = AcceptFlag(&spec);
        }
      }
      ASSIGN_OR_RETURN(const std::optional<int64_t> width, PrintfSize());
      if (width.value_or(0) < 0) spec.align = '<';
      spec.width = std::abs(width.value_or(0));
      if (spec.align == '<') spec.pads_with_zeros = false;
      if (Accept(".")) {
        ASSIGN_OR_RETURN(const std::optional<int64_t> precision, PrintfSize());
        if (!precision && rest_.find_first_of("diu") == 0) {
          spec.separator = ".";
        } else {
          spec.precision = std::max<int64_t>(precision.value_or(0), 0);
        }
      }
      if (Accept("h")) spec.bits = Accept("h") ? 8 : 16;
      if (spec.bits == 0 && AcceptAny("ljztL") == 'l') Accept("l");
      spec.type = AcceptAny("sdiuxXobBceEfFgGaA");
      if (spec.type == 0) return Invalid("a % needs a type such as s, d or f, or is written %%");
      ASSIGN_OR_RETURN(const size_t index, IndexOf(position));
      RETURN_IF_ERROR(AppendFormatted(ArgumentAt(index), spec, out));
    }
    return Status::OK();
  }

  // {[position][:[[fill]align][flags][width][separator][.precision][type]]}
  Status Format(std::string* out) {
    while (CopyUpTo(rest_.find_first_of("{}"), out)) {
      const char brace = rest_[0];
      if (Accept("{{") || Accept("}}")) {
        *out += brace;
        continue;
      }
      if (!Accept("{")) return Invalid("a } that ends no placeholder is written }}");
      ASSIGN_OR_RETURN(const size_t index, IndexOf(AcceptNumber()));
      FormatSpec spec;
      if (Accept(":")) RETURN_IF_ERROR(ReadSpec(&spec));
      if (!Accept("}")) return Invalid("a placeholder looks like {}, {0} or {:>8.2f}, and { is {{");
      RETURN_IF_ERROR(AppendFormatted(ArgumentAt(index), spec, out));
    }
    return Status::OK();
  }

 private:
  Status ReadSpec(FormatSpec* spec) {
    const size_t fill_size = PrefixSize(rest_, 1);
    if (!rest_.starts_with('}') && rest_.substr(fill_size, 1).find_first_of("<>^=") == 0)
      spec->fill = PopCharacter(&rest_);
    spec->align = AcceptAny("<>^=");
    do {
      if (Accept("t") && !rest_.empty()) spec->separator = PopCharacter(&rest_);
    } while (Accept("-") || AcceptFlag(spec));
    ASSIGN_OR_RETURN(const std::optional<size_t> width, FormatSize());
    spec->width = width.value_or(0);
    AcceptSeparator(spec);
    if (Accept(".")) {
      ASSIGN_OR_RETURN(spec->precision, FormatSize());
      if (!spec->precision) return Invalid("a dot needs a precision after it");
    }
    // The type n asks for the locale's separators, and there is no locale.
    spec->type = Accept("n") ? '\0' : AcceptAny("sdxXobBceEfFgGaA");
    return Status::OK();
  }

  bool AcceptFlag(FormatSpec* spec) {
    const char flag = AcceptAny("+ #0");
    if (flag == '+' || (flag == ' ' && spec->sign != '+')) spec->sign = flag;
    spec->is_alternate |= flag == '#';
    spec->pads_with_zeros |= flag == '0';
    return flag != 0 || AcceptSeparator(spec);
  }

  bool AcceptSeparator(FormatSpec* spec) {
    const Text next = rest_.substr(0, 1);
    if (AcceptAny(",_'") == 0) return false;
    spec->separator = next;
    return true;
  }

  // `2$` is position 1. `0$` wraps round to one that no argument has.
  std::optional<size_t> PrintfPosition() {
    const Text before = rest_;
    const std::optional<size_t> number = AcceptNumber();
    if (number && Accept("$")) return *number - 1;
    rest_ = before;
    return std::nullopt;
  }

  Result<std::optional<int64_t>> PrintfSize() {
    return Accept("*") ? SizeFromArgument(PrintfPosition()) : Bounded(AcceptNumber());
  }

  Result<std::optional<size_t>> FormatSize() {
    const bool is_nested = Accept("{");
    ASSIGN_OR_RETURN(const std::optional<int64_t> size,
                     is_nested ? SizeFromArgument(AcceptNumber()) : Bounded(AcceptNumber()));
    if (is_nested && !Accept("}")) return Invalid("a width or precision looks like 8, {} or {1}");
    if (size.value_or(0) < 0) return Invalid("a width or precision cannot be negative");
    return std::optional<size_t>(size);
  }

  Result<std::optional<int64_t>> SizeFromArgument(std::optional<size_t> position) {
    ASSIGN_OR_RETURN(const size_t index, IndexOf(position));
    const std::optional<Int128> size = ArgumentAt(index).AsInteger();
    if (!size) return Invalid("a width or precision must be an integer");
    return Bounded(size);
  }

  static Result<std::optional<int64_t>> Bounded(std::optional<Int128> size) {
    if (size.value_or(0) <= Int128{kWidestField} && size.value_or(0) >= -Int128{kWidestField})
      return std::optional<int64_t>(size);
    return Error(ErrorCode::kLimitExceeded, "a width or precision is more than ", kWidestField)
        .ToStatus();
  }

  // Positions count from 0, after the format. Without one, it is the next.
  Result<size_t> IndexOf(std::optional<size_t> position) {
    has_positions_ |= position.has_value();
    if (!position) position = next_++;
    if (has_positions_ && next_ > 0) return Invalid("only some placeholders have a position");
    if (*position < arguments_.size() - 1) return *position + 1;
    return Invalid("a placeholder has no value");
  }

  FormatArgument ArgumentAt(size_t index) const { return {arguments_[index], row_, types_[index]}; }

  // False at the end of the format.
  bool CopyUpTo(size_t end, std::string* out) {
    const Text plain = rest_.substr(0, end);
    CountStep();
    *out += plain;
    rest_.remove_prefix(plain.size());
    return !rest_.empty();
  }

  bool Accept(Text token) {
    if (!rest_.starts_with(token)) return false;
    rest_.remove_prefix(token.size());
    return true;
  }

  // 0 if none of them is next.
  char AcceptAny(Text characters) {
    if (rest_.empty() || characters.find(rest_[0]) == Text::npos) return 0;
    const char accepted = rest_[0];
    rest_.remove_prefix(1);
    return accepted;
  }

  // It stops growing once it is too large for any use.
  std::optional<size_t> AcceptNumber() {
    std::optional<size_t> number;
    while (const char digit = AcceptAny("0123456789"))
      number = std::min<size_t>((number.value_or(0) * 10) + (digit - '0'), INT32_MAX);
    return number;
  }

  Status Invalid(Text reason) const {
    constexpr size_t kShown = 80;
    return Error(ErrorCode::kInvalidArgument, "cannot fill in the format ",
                 QuoteString(Shortened(arguments_[0].At<StringRef>(row_).view(), kShown)))
        .Detail(reason)
        .ToStatus();
  }

  std::span<const Vector> arguments_;
  std::span<const LogicalType> types_;
  size_t row_;
  Text rest_;
  size_t next_ = 0;
  bool has_positions_ = false;
};

FunctionBinder Formatter(Status (FormatReader::*fill_in)(std::string*)) {
  return [fill_in](const CallSite& call) -> Result<BoundFunction> {
    if (call.size() == 0 || !(IsTextual(call.type(0)) || IsNull(call.type(0))))
      return call.Mismatch();
    const auto types = Map(call.arguments, [](const Argument& a) { return FormattedAs(a.type); });
    BoundFunction function = MakeScalar(
        types, LogicalType::Varchar(), Nulls::kPropagate,
        [fill_in, types](std::span<const Vector> arguments, size_t size) -> Result<Vector> {
          ResultWriter<std::string> writer(size);
          for (const Vector& argument : arguments) writer.vector().AddNullsOf(argument);
          std::string text;
          for (size_t row = 0; row < size; ++row) {
            if (writer.vector().IsNull(row)) continue;
            text.clear();
            RETURN_IF_ERROR((FormatReader(arguments, types, row).*fill_in)(&text));
            writer.Write(row, text);
          }
          return writer.Finish({});
        });
    function.can_fail = true;
    return function;
  };
}

}  // namespace

void RegisterFormatting(FunctionRegistry* r) {
  r->BeginCategory("Formatting");
  r->Add(
      {"printf", "printf(format, ...)",
       "Fills in placeholders such as `%s`, `%05d` and `%2$.1f`, as C does. The flag `,` "
       "separates thousands. A width is at most 1,000,000, and a fraction has at most 400 digits.",
       "printf('%s owes %,.2f', 'Ada', 1234.5)", "Ada owes 1,234.50"},
      Formatter(&FormatReader::Printf));
  r->Add({"format", "format(format, ...)",
          "The same with placeholders such as `{}`, `{:>8}` and `{1:.1f}`, as in Python. `{:t.}` "
          "separates thousands with the character after the `t`.",
          "format('{} owes {:,.2f}', 'Ada', 1234.5)", "Ada owes 1,234.50"},
         Formatter(&FormatReader::Format));
}

}  // namespace bowstring
