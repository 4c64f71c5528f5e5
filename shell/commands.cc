#include "commands.h"

#include <algorithm>
#include <array>
#include <charconv>
#include <iostream>
#include <span>

#include <arrow/array.h>
#include <fmt/format.h>

namespace bowstring::shell {
namespace {

using arrow::Status;

struct Command {
  std::string_view name;
  std::string_view argument;
  std::string_view help;
  Status (*run)(Runner*, const std::string& argument);
};

std::span<const Command> Commands();

Status Usage(std::string_view expected, const std::string& given) {
  return Diagnostic{ErrorCode::kInvalidArgument,
                    fmt::format("expected {}, not '{}'", expected, given)}
      .ToStatus();
}

// As SQL would name them.
arrow::Result<std::vector<std::string>> TableNames(SessionContext* session) {
  ARROW_ASSIGN_OR_RAISE(auto listing, session->Table("information_schema.tables").Collect());
  ARROW_ASSIGN_OR_RAISE(const auto rows, listing->CombineChunksToBatch());
  std::vector<std::string> names;
  for (int64_t row = 0; row < rows->num_rows(); ++row) {
    std::vector<std::string> parts;
    for (int i = 0; i < 3; ++i)
      parts.push_back(static_cast<const arrow::StringArray&>(*rows->column(i)).GetString(row));
    if (parts[0] == "bowstring")
      parts.erase(parts.begin(), parts.begin() + (parts[1] == "public" ? 2 : 1));
    names.push_back(FormatName(parts));
  }
  return names;
}

Status ListTables(Runner* runner, const std::string& part) {
  ARROW_ASSIGN_OR_RAISE(const auto names, TableNames(&runner->session));
  for (const std::string& name : names) {
    if (name.find(part) != std::string::npos) std::cout << Harmless(name) << '\n';
  }
  return Status::OK();
}

Status ShowSchema(Runner* runner, const std::string& table) {
  ARROW_ASSIGN_OR_RAISE(const auto all, TableNames(&runner->session));
  for (const std::string& name : table.empty() ? all : std::vector{table}) {
    const DataFrame frame =
        name.starts_with('\'') ? runner->session.Sql("FROM " + name) : runner->session.Table(name);
    if (!table.empty()) ARROW_RETURN_NOT_OK(frame.status());
    std::string text = name + " (";
    const SQLSchema schema = frame.schema();
    for (const SQLField& field : schema.fields()) {
      text +=
          fmt::format("{}\n  {} {}{}", text.ends_with('(') ? "" : ",", FormatName({field.name()}),
                      FormatType(*field.type()), field.field()->nullable() ? "" : " NOT NULL");
    }
    std::cout << Harmless(text + (frame.status().ok() ? "\n)" : frame.status().message() + ")"),
                          "\n")
              << '\n';
  }
  return Status::OK();
}

Status SetTimer(Runner* runner, const std::string& state) {
  if (!state.empty() && state != "on" && state != "off") return Usage("on or off", state);
  runner->timing = state.empty() ? !runner->timing : state == "on";
  return Status::OK();
}

Status SetFormat(Runner* runner, const std::string& name) {
  if (name.empty())
    std::cout << runner->output.format << '\n';
  else if (std::ranges::count(Formats(), name) == 0)
    return Usage("table, csv, tsv, json, jsonl, markdown or arrow", name);
  else
    runner->output.format = name;
  return Status::OK();
}

Status SetMostRows(Runner* runner, const std::string& count) {
  size_t rows = 0;
  const auto [end, error] = std::from_chars(count.data(), count.data() + count.size(), rows);
  if (error != std::errc() || *end != '\0') return Usage("a number of rows", count);
  runner->output.most_rows = rows;
  return Status::OK();
}

Status ReadFile(Runner* runner, const std::string& path) {
  if (path.empty()) return Usage("a file", path);
  if (HasConfinedFiles(runner->session))
    return Diagnostic{ErrorCode::kAccessDenied, ".read is off while file access is confined"}
        .ToStatus();
  const bool is_quoted =
      path.size() > 1 && path.front() == path.back() && (path[0] == '\'' || path[0] == '"');
  return runner->RunFile(is_quoted ? path.substr(1, path.size() - 2) : path);
}

Status Quit(Runner* runner, const std::string&) {
  runner->has_quit = true;
  return Status::OK();
}

Status ShowHelp(Runner*, const std::string&) {
  for (const Command& command : Commands()) {
    std::cout << fmt::format("{:<18}{}\n", fmt::format("{} {}", command.name, command.argument),
                             command.help);
  }
  std::cout << "\nEnd a statement with a semicolon. Tab completes, Up recalls, Ctrl-R searches,\n"
               "and Ctrl-C cancels. A file is a table: SELECT * FROM 'orders.csv';\n";
  return Status::OK();
}

std::span<const Command> Commands() {
  static constexpr auto kCommands = std::to_array<Command>({
      {".tables", "[TEXT]", "List the tables and views, or those with TEXT in their name",
       ListTables},
      {".schema", "[TABLE]", "Show the columns of a table, a 'file', or all tables", ShowSchema},
      {".format", "[NAME]", "Write table, csv, tsv, json, jsonl, markdown or arrow", SetFormat},
      {".maxrows", "N", "Show at most N rows of a table; 0 shows all", SetMostRows},
      {".timer", "on|off", "Show each statement's time", SetTimer},
      {".read", "FILE", "Run the statements and commands in a file", ReadFile},
      {".help", "", "Show this", ShowHelp},
      {".quit", "", "Leave, as .exit and Ctrl-D do", Quit},
  });
  return kCommands;
}

std::string_view Trimmed(std::string_view text) {
  text.remove_prefix(std::min(text.size(), text.find_first_not_of(" \t")));
  return text.substr(0, text.find_last_not_of(" \t\r;") + 1);
}

}  // namespace

bool IsCommand(std::string_view text) {
  text.remove_prefix(std::min(text.size(), text.find_first_not_of(" \t")));
  return text.size() > 1 && text[0] == '.' && text[1] >= 'A';
}

Status RunCommand(Runner* runner, std::string_view line) {
  line = Trimmed(line);
  const std::string_view word = line.substr(0, line.find_first_of(" \t"));
  const auto command =
      std::ranges::find(Commands(), word == ".exit" ? ".quit" : word, &Command::name);
  if (command == Commands().end()) {
    return Diagnostic{.code = ErrorCode::kSyntaxError,
                      .message = fmt::format("there is no command {}", word),
                      .hint = ".help lists them"}
        .ToStatus();
  }
  const Status status = command->run(runner, std::string(Trimmed(line.substr(word.size()))));
  return status & FlushOutput();
}

bool HasConfinedFiles(const SessionContext& session) {
  const SessionOptions options = session.options();
  return !options.file_access || !options.allowed_directories.empty();
}

std::vector<std::string> CommandNames() {
  std::vector<std::string> names;
  for (const Command& command : Commands()) names.emplace_back(command.name);
  return names;
}

}  // namespace bowstring::shell
