#include "line_editor.h"

#include <algorithm>
#include <cerrno>
#include <clocale>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <filesystem>
#include <iostream>

#include <langinfo.h>
#include <poll.h>
#include <sys/time.h>
#include <termcap.h>
#include <unistd.h>

#include "bowstring/secrets.h"
#include "terminal.h"

namespace bowstring::shell {
namespace {

constexpr std::string_view kPrompt = "sql> ";
constexpr int kHistorySize = 1000;

volatile std::sig_atomic_t is_reading = 0;
volatile std::sig_atomic_t was_interrupted = 0;

// Raises SIGALRM at this interval. 0 stops it.
void RepeatAlarm(suseconds_t microseconds) {
  const itimerval timer{{0, microseconds}, {0, microseconds}};
  setitimer(ITIMER_REAL, &timer, nullptr);
}

// libedit notices only a signal that interrupts its read(), and not one that comes while it echoes
// a key. So an alarm repeats the interruption until the line ends. A reader of our own could wait
// without that gap, but only libedit's renews its handlers after a resize or a suspension.
void InterruptReading(int /*signal*/) {
  was_interrupted = 1;
  if (is_reading != 0) RepeatAlarm(1000);
}

bool IsInputWaiting() {
  pollfd input{STDIN_FILENO, POLLIN, 0};
  return poll(&input, 1, 0) > 0;
}

// The buffer as UTF-8, and the cursor as a byte.
struct Buffer {
  explicit Buffer(EditLine* editor) {
    const LineInfo* line = el_line(editor);
    text.assign(line->buffer, line->lastchar);
    cursor = line->cursor - line->buffer;
  }

  std::string text;
  size_t cursor;
};

int CharacterCount(std::string_view text) {
  return static_cast<int>(std::ranges::count_if(text, [](char c) { return (c & 0xC0) != 0x80; }));
}

// Names match in any case.
std::string CommonStart(const std::vector<std::string>& choices) {
  std::string_view common = choices[0];
  for (const std::string& choice : choices) {
    const auto same = [](unsigned char a, unsigned char b) {
      return std::tolower(a) == std::tolower(b);
    };
    common = {common.begin(), std::ranges::mismatch(common, choice, same).in1};
  }
  while (!common.empty() && (choices[0][common.size()] & 0xC0) == 0x80) common.remove_suffix(1);
  return std::string(common);
}

void ListChoices(const std::vector<std::string>& choices, size_t columns) {
  constexpr size_t kMostShown = 100;
  const size_t shown = std::min(choices.size(), kMostShown);
  size_t width = 0;
  for (size_t i = 0; i < shown; ++i)
    width = std::max(width, DisplayWidth(Harmless(choices[i])) + 2);
  const size_t across = std::max<size_t>(columns / width, 1);
  std::string text;
  for (size_t i = 0; i < shown; ++i) {
    const std::string choice = Harmless(choices[i]);
    text += choice + ((i + 1) % across == 0 || i + 1 == shown
                          ? "\n"
                          : std::string(width - DisplayWidth(choice), ' '));
  }
  if (shown < choices.size()) text += "and " + std::to_string(choices.size() - shown) + " more\n";
  std::cerr << '\n' << text;
}

}  // namespace

template <LineEditor::Action kAction>
void LineEditor::Bind(const wchar_t* name, std::initializer_list<const char*> keys) {
  unsigned char (*const call)(EditLine*, wint_t) = [](EditLine* editor, wint_t) {
    LineEditor* self = nullptr;
    el_get(editor, EL_CLIENTDATA, &self);
    return (self->*kAction)();
  };
  el_wset(editor_, EL_ADDFN, name, name, call);
  const std::wstring_view wide = name;
  const std::string narrow(wide.begin(), wide.end());
  for (const char* key : keys) el_set(editor_, EL_BIND, key, narrow.c_str(), nullptr);
}

LineEditor::LineEditor(Hooks hooks, std::string history_path)
    : hooks_(std::move(hooks)), history_path_(std::move(history_path)) {
  // SQL is UTF-8 whatever the locale is.
  for (const char* locale : {"", "C.UTF-8", "en_US.UTF-8"}) {
    if (std::setlocale(LC_CTYPE, locale) && std::string_view(nl_langinfo(CODESET)) == "UTF-8")
      break;
  }
  // A terminal that is newer than the system's database is all but sure to be like xterm.
  if (const char* name = std::getenv("TERM"); name != nullptr && tgetent(nullptr, name) <= 0)
    setenv("TERM", "xterm", 1);
  screen_ = isatty(STDOUT_FILENO) != 0 ? stdout : stderr;
  editor_ = el_init("bowstring", stdin, screen_, stderr);
  history_ = history_init();
  HistEvent event;
  history(history_, &event, H_SETSIZE, kHistorySize);
  history(history_, &event, H_SETUNIQUE, 1);
  if (!history_path_.empty()) history(history_, &event, H_LOAD, history_path_.c_str());
  el_set(editor_, EL_CLIENTDATA, this);
  el_set(editor_, EL_EDITOR, "emacs");
  el_set(editor_, EL_SIGNAL, 1);
  el_set(editor_, EL_HIST, history, history_);
  el_set(editor_, EL_PROMPT, +[](EditLine*) { return kPrompt.data(); });
  Bind<&LineEditor::Enter>(L"enter", {"^M", "^J"});
  Bind<&LineEditor::Complete>(L"complete", {"^I"});
  Bind<&LineEditor::Paste>(L"paste", {"\\e[200~"});
  Bind<&LineEditor::Up>(L"up", {"\\e[A", "\\eOA"});
  Bind<&LineEditor::Down>(L"down", {"\\e[B", "\\eOB"});
  for (const auto& [key, action] : {std::pair{"^R", "em-inc-search-prev"},
                                    {"\\e^M", "ed-newline"},
                                    {"^W", "ed-delete-prev-word"},
                                    {"\\e[3~", "ed-delete-next-char"},
                                    {"\\e[5~", "ed-prev-history"},
                                    {"\\e[6~", "ed-next-history"},
                                    {"\\e[1;3C", "em-next-word"},
                                    {"\\e[1;3D", "ed-prev-word"},
                                    {"\\e[1;5C", "em-next-word"},
                                    {"\\e[1;5D", "ed-prev-word"}}) {
    el_set(editor_, EL_BIND, key, action, nullptr);
  }
}

LineEditor::~LineEditor() {
  el_end(editor_);
  history_end(history_);
}

std::optional<std::string> LineEditor::Read() {
  // Without SA_RESTART, so that Ctrl-C ends the read.
  struct sigaction wake{};
  wake.sa_handler = [](int) {};
  sigaction(SIGALRM, &wake, nullptr);
  wake.sa_handler = InterruptReading;
  sigaction(SIGINT, &wake, nullptr);
  was_interrupted = 0;
  is_reading = 1;
  // Has the terminal mark the start and the end of what is pasted.
  const bool marks_pastes = Terminal(fileno(screen_)).is_capable();
  if (marks_pastes) std::fputs("\x1B[?2004h", screen_);
  // libedit would do so only after the prompt, and the terminal would act on a quick Ctrl-R itself.
  el_set(editor_, EL_PREP_TERM, 1);
  int count = 0;
  const char* line = el_gets(editor_, &count);
  is_reading = 0;
  RepeatAlarm(0);
  if (marks_pastes) std::fputs("\x1B[?2004l", screen_);
  std::fflush(screen_);
  if (line == nullptr || was_interrupted != 0) {
    MoveToEnd();
    std::cerr << '\n';
    return was_interrupted != 0 ? std::optional("") : std::nullopt;
  }
  std::string text = line;
  text.erase(text.find_last_not_of(" \n") + 1);
  if (!text.empty()) Remember(text);
  return text;
}

void LineEditor::Remember(const std::string& text) {
  HistEvent event;
  history(history_, &event, H_ENTER, text.c_str());
  if (history_path_.empty() || MaskSecrets(text) != text) return;
  // Other shells add to the file too. One that is not a history is left alone.
  const std::unique_ptr<History, decltype(&history_end)> saved(history_init(), history_end);
  history(saved.get(), &event, H_SETSIZE, kHistorySize);
  std::error_code is_missing;
  const bool is_new = std::filesystem::file_size(history_path_, is_missing) == 0 || is_missing;
  if (!is_new && history(saved.get(), &event, H_LOAD, history_path_.c_str()) < 0) return;
  history(saved.get(), &event, H_ENTER, text.c_str());
  history(saved.get(), &event, H_SAVE, history_path_.c_str());
}

// Below the last line, on the screen only.
void LineEditor::MoveToEnd() {
  const Buffer buffer(editor_);
  const auto lines = std::ranges::count(std::string_view(buffer.text).substr(buffer.cursor), '\n');
  std::cerr << std::string(lines, '\n');
}

unsigned char LineEditor::Enter() {
  if (hooks_.is_complete(Buffer(editor_).text)) {
    el_push(editor_, "\x1B\r");
    return CC_NORM;
  }
  el_insertstr(editor_, "\n");
  return CC_REFRESH;
}

unsigned char LineEditor::Paste() {
  constexpr std::wstring_view kEnd = L"\x1B[201~";
  std::wstring text;
  wchar_t last = 0;
  for (wchar_t next = 0; !text.ends_with(kEnd) && el_wgetc(editor_, &next) > 0; last = next) {
    if (next != L'\n' || last != L'\r') text += next == L'\r' ? L'\n' : next;
  }
  if (!text.ends_with(kEnd)) return CC_ERROR;
  text.resize(text.size() - kEnd.size());
  // The buffer grows only so much at a time.
  constexpr size_t kPiece = 256;
  for (size_t at = 0; at < text.size(); at += kPiece)
    el_winsertstr(editor_, text.substr(at, kPiece).c_str());
  return CC_REFRESH;
}

unsigned char LineEditor::Complete() {
  const Buffer buffer(editor_);
  const size_t line_start = buffer.cursor == 0 ? 0 : buffer.text.rfind('\n', buffer.cursor - 1) + 1;
  // Indentation, as in pasted SQL.
  if (buffer.text.find_first_not_of(' ', line_start) >= buffer.cursor) {
    el_insertstr(editor_, "  ");
    return CC_REFRESH;
  }
  const Completion completion = hooks_.complete(buffer.text, buffer.cursor);
  const std::string_view typed =
      std::string_view(buffer.text).substr(completion.begin, buffer.cursor - completion.begin);
  const std::string common = completion.choices.empty() ? "" : CommonStart(completion.choices);
  // With more input behind it and nothing to add, the tab was pasted without marks.
  if (common.size() <= typed.size() && IsInputWaiting()) {
    el_insertstr(editor_, "\t");
    return CC_REFRESH;
  }
  if (completion.choices.empty()) return CC_ERROR;
  if (completion.choices.size() > 1 && common.size() <= typed.size()) {
    MoveToEnd();
    ListChoices(completion.choices, Terminal(STDERR_FILENO).Columns());
    return CC_REDISPLAY;
  }
  el_deletestr(editor_, CharacterCount(typed));
  el_insertstr(editor_, common.c_str());
  return CC_REFRESH;
}

// Past the first line or the last, it moves through the history.
unsigned char LineEditor::MoveByLine(int step) {
  const LineInfoW* line = el_wline(editor_);
  const std::wstring_view text(line->buffer, line->lastchar);
  const size_t cursor = line->cursor - line->buffer;
  const auto start_of = [&](size_t at) { return at == 0 ? 0 : text.rfind(L'\n', at - 1) + 1; };
  const auto end_of = [&](size_t at) { return std::min(text.find(L'\n', at), text.size()); };
  if (step < 0 ? start_of(cursor) == 0 : end_of(cursor) == text.size()) {
    el_push(editor_, step < 0 ? "\x10" : "\x0E");
    return CC_NORM;
  }
  const size_t start = step < 0 ? start_of(start_of(cursor) - 1) : end_of(cursor) + 1;
  const size_t target = std::min(start + cursor - start_of(cursor), end_of(start));
  el_cursor(editor_, static_cast<int>(target) - static_cast<int>(cursor));
  return CC_CURSOR;
}

}  // namespace bowstring::shell
