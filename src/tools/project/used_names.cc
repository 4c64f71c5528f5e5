// One pass, with a frame for each open bracket. A frame knows whether a table may come next in it,
// and which CTEs it has declared.
#include "tools/project/used_names.h"

#include <unordered_map>
#include <utility>

#include "common/strings.h"

namespace bowstring {
namespace {

class NameScanner {
 public:
  NameScanner(TokenCursor cursor, ScanStart start, const NoteMention& note)
      : in_(cursor), note_(note), may_change_(start == ScanStart::kQuery) {
    frames_.push_back({.has_definitions = start == ScanStart::kDefinitions});
    if (start == ScanStart::kType) next_ = Next::kType;
  }

  void Run() {
    while (!in_.AtEnd()) {
      const Next next = std::exchange(next_, Next::kAnything);
      if (const int nesting = NestingOf(in_.Peek()); nesting != 0) {
        nesting > 0 ? Open(next) : Close();
      } else if (in_.AtString()) {
        Identifier path = in_.Take();
        const bool names_file = path.text.find_first_not_of("./") != std::string::npos;
        if (names_file && (next == Next::kTable || frame().has_paths))
          Use(kFile, {std::move(path)});
      } else if (!in_.AtWord()) {
        Symbol();
      } else if (in_.At(".", -1) || in_.At(".", 1) || !Keyword(next)) {
        Word(next);
      }
    }
  }

 private:
  using enum Mention::Kind;
  enum class Next : uint8_t { kAnything, kTable, kType, kTypeArguments, kCte, kPaths };

  struct Frame {
    // The word before the bracket.
    std::string_view opener{};
    bool is_in_from = false;
    // A table function's first argument, which may be a file or a list of them.
    bool has_paths = false;
    // `name type`, as in a table or a struct.
    bool has_definitions = false;
    // The arguments of a type, as in MAP(a, b).
    bool has_types = false;
    bool is_list = false;
    // Of the open angle brackets of types, as in MAP<a, b>.
    int angles = 0;
    bool is_recursive = false;
    // The CTE whose body has not ended yet.
    std::string open_cte{};
    std::vector<std::string> ctes{};
  };

  Frame& frame() { return frames_.back(); }
  void Use(Mention::Kind kind, Name name) { note_(kind, Mention::Action::kRead, std::move(name)); }
  bool IsOpenedBy(TokenCursor::Keys keys) { return std::ranges::count(keys, frame().opener) > 0; }

  void Open(Next next) {
    const bool is_of_type = next == Next::kTypeArguments;
    const bool defines = is_of_type
                             ? in_.AtAny({"struct", "row"}, -1)
                             : frames_.size() == 1 && frame().has_definitions && !in_.At("as", -1);
    frames_.push_back({.opener = in_.Peek(-1).key,
                       .is_in_from = next == Next::kTable,
                       .has_paths = next == Next::kPaths || (frame().has_paths && in_.At("[")),
                       .has_definitions = defines,
                       .has_types = is_of_type && !defines,
                       .is_list = in_.At("[")});
    if (next == Next::kTable) next_ = next;
    if (frame().has_types) next_ = Next::kType;
    in_.Skip();
  }

  void Close() {
    in_.Skip();
    if (frames_.size() == 1) return;
    const bool is_body = IsOpenedBy({"as", "materialized"});
    for (const std::string& name : frame().ctes) --visible_ctes_[name];
    frames_.pop_back();
    if (!is_body || frame().open_cte.empty()) return;
    Declare(std::exchange(frame().open_cte, ""));
    if (in_.Accept(",")) next_ = Next::kCte;
  }

  void Declare(const std::string& cte) {
    frame().ctes.push_back(cte);
    ++visible_ctes_[cte];
  }

  void Symbol() {
    int& angles = frame().angles;
    if (in_.At("<") && in_.AtAny({"array", "list", "map", "struct"}, -1)) ++angles;
    if (in_.AtAny({">", ">>"})) angles = std::max(0, angles - (in_.At(">") ? 1 : 2));
    if (in_.At("::") || (in_.At(",") && frame().has_types)) next_ = Next::kType;
    if (in_.At(",") && !frame().is_list) frame().has_paths = false;
    if (in_.At(",") && frame().is_in_from && angles == 0) next_ = Next::kTable;
    in_.Skip();
  }

  // False if the word is left to be taken as a name.
  bool Keyword(Next next) {
    if (in_.Peek().kind != Token::Kind::kWord) return false;
    if (may_change_ && frames_.size() == 1 && next != Next::kCte && Change()) return true;
    has_pivot_ |= in_.AtAny({"pivot", "pivot_wider"});
    if (AtTableOperator()) {
      frame().is_in_from = false;
      next_ = Next::kTable;
    } else if (in_.At("values") && in_.At("(", 1)) {
      frame().is_in_from &= !in_.At("(", -1);
    } else if (IsReservedWord(in_.Peek().key)) {
      Reserved(next);
      return true;
    } else if (in_.AtAny({"returning", "set", "conflict"}) && is_change_ && frames_.size() == 1) {
      frame().is_in_from = false;
    } else {
      return false;
    }
    in_.Skip();
    return true;
  }

  bool AtTableOperator() const {
    return in_.AtAny({"describe", "desc", "summarize", "pivot", "unpivot", "pivot_wider",
                      "pivot_longer"}) &&
           (in_.AtName(1) || in_.Peek(1).kind == Token::Kind::kString) &&
           (in_.AtAny({"(", "as", "explain"}, -1) || in_.Peek(-1).kind == Token::Kind::kEnd ||
            (in_.At(")", -1) && !in_.At("desc")));
  }

  void Reserved(Next next) {
    Frame& own = frame();
    const bool is_top = frames_.size() == 1;
    if (in_.At("from")) {
      const bool compares = in_.At("distinct", -1) && in_.AtAny({"is", "not"}, -2);
      if (!compares && !IsOpenedBy({"extract", "trim", "substring", "overlay"})) StartTables();
    } else if (in_.At("using") && is_top && std::exchange(awaits_using_, false)) {
      StartTables();
    } else if (in_.AtAny({"join", "table"}) || (in_.At("lateral") && next == Next::kTable)) {
      next_ = Next::kTable;
    } else if (in_.At("as") && IsOpenedBy({"cast", "try_cast"})) {
      next_ = Next::kType;
    } else if (in_.At("in") && in_.AtName(1) && has_pivot_) {
      next_ = Next::kType;  // PIVOT ... ON key IN an_enum
    } else if (in_.At("with") && (in_.At("recursive", 1) || in_.AtAny({"as", "(", "using"}, 2)) &&
               !in_.At("ordinality", 1)) {
      own.is_recursive = in_.At("recursive", 1);
      own.is_in_from = false;
      if (own.is_recursive) in_.Skip();
      next_ = Next::kCte;
    } else if (in_.AtAny({"select", "where", "group", "having", "qualify", "window", "order",
                          "limit", "union", "intersect", "except"})) {
      own.is_in_from = own.has_paths = own.has_definitions = false;
      may_change_ &= !is_top;
    }
    in_.Skip();
  }

  void StartTables() {
    may_change_ &= frames_.size() > 1;
    frame().is_in_from = true;
    frame().has_paths = frame().has_definitions = false;
    next_ = Next::kTable;
  }

  // The verb and the target of a statement that changes rows.
  bool Change() {
    const bool appends = in_.At("insert");
    awaits_using_ = in_.AtAny({"delete", "merge"});
    if (!in_.AcceptAny({"insert", "update", "delete", "truncate", "merge"})) return false;
    const bool has_rule = in_.Accept("or");
    if (has_rule) in_.Skip();
    in_.AcceptAny({"into", "from"});
    in_.Accept("table");
    note_(kTable, appends && !has_rule ? Mention::Action::kAppend : Mention::Action::kChange,
          in_.DottedName());
    may_change_ = false;
    is_change_ = true;
    return true;
  }

  bool AtDefinedType() {
    if (frame().angles > 0) return in_.AtAny({",", ">", ">>", "["}, 1);
    return frame().has_definitions && in_.AtName(-1) &&
           !in_.AtAny({"add", "drop", "rename", "alter", "column", "exists", "to"}, -1);
  }

  void Word(Next next) {
    if (next == Next::kCte) {
      frame().open_cte = FoldCase(in_.Take().text);
      if (frame().is_recursive) Declare(frame().open_cte);
    } else if (next == Next::kTable) {
      Table();
    } else if (next == Next::kType || AtDefinedType()) {
      Type();
    } else if (in_.AtAny({"(", "."}, 1)) {
      const bool is_alias = frame().is_in_from && in_.AtAny({"as", ")"}, -1);
      Name name = in_.DottedName();
      if (in_.At("(") && !is_alias) Call(std::move(name));
    } else {
      in_.Skip();
    }
  }

  void Type() {
    const bool has_types = in_.AtAny({"struct", "row", "map", "list", "array"});
    Name name = in_.DottedName();
    if (!in_.At("(")) return Use(kType, std::move(name));
    if (has_types) next_ = Next::kTypeArguments;
    // As in `DEFAULT f()` and `x::INTEGER.f()`.
    if (!has_types) Call(std::move(name));
  }

  void Table() {
    Name name = in_.DottedName();
    if (in_.Accept(":")) {
      next_ = Next::kTable;
    } else if (in_.At("(")) {
      Use(kMacro, std::move(name));
      next_ = Next::kPaths;
    } else if (name.size() > 1 || visible_ctes_[FoldCase(name[0].text)] == 0) {
      Use(kTable, std::move(name));
      // An alias with a list of columns is no call.
      if (in_.AtName() && in_.At("(", 1)) in_.Skip();
    }
  }

  void Call(Name name) {
    if (in_.Peek(1).kind == Token::Kind::kString && EqualsIgnoreCase(name[0].text, "getvariable"))
      Use(kVariable, {{in_.Peek(1).text, in_.Peek(1).span}});
    // `x.f()` is either a macro of the schema x, or f(x).
    if (name.size() > 1) Use(kMacro, {name.back()});
    Use(kMacro, std::move(name));
  }

  TokenCursor in_;
  const NoteMention& note_;
  std::vector<Frame> frames_;
  // How many of each case-folded name are in scope.
  std::unordered_map<std::string, int> visible_ctes_;
  Next next_ = Next::kAnything;
  bool may_change_;
  bool is_change_ = false;
  bool awaits_using_ = false;
  bool has_pivot_ = false;
};

}  // namespace

void ScanUsedNames(TokenCursor cursor, ScanStart start, const NoteMention& note) {
  NameScanner(cursor, start, note).Run();
}

}  // namespace bowstring
