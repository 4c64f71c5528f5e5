// Reading a statement of several lines from a terminal, with libedit.
#pragma once

#include <functional>
#include <optional>
#include <string>
#include <string_view>

#include <bowstring/api.h>
#include <histedit.h>

namespace bowstring::shell {

// The whole statement is one buffer, so any of its lines can be changed until it is entered.
class LineEditor {
 public:
  struct Hooks {
    // Whether Enter ends the input, or starts a new line.
    std::function<bool(std::string_view text)> is_complete;
    std::function<Completion(std::string_view text, size_t cursor)> complete;
  };

  // History is kept in `history_path`, unless that is empty.
  LineEditor(Hooks hooks, std::string history_path);
  LineEditor(const LineEditor&) = delete;
  LineEditor& operator=(const LineEditor&) = delete;
  ~LineEditor();

  // Nothing at the end of input. Ctrl-C gives the empty text.
  std::optional<std::string> Read();

 private:
  using Action = unsigned char (LineEditor::*)();

  template <Action kAction>
  void Bind(const wchar_t* name, std::initializer_list<const char*> keys);
  void Remember(const std::string& text);

  unsigned char Enter();
  unsigned char Complete();
  unsigned char Paste();
  unsigned char Up() { return MoveByLine(-1); }
  unsigned char Down() { return MoveByLine(1); }
  unsigned char MoveByLine(int step);
  void MoveToEnd();

  Hooks hooks_;
  std::string history_path_;
  FILE* screen_;
  EditLine* editor_;
  History* history_;
};

}  // namespace bowstring::shell
