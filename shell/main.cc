// The command line.
#include <csignal>
#include <iostream>

#include <CLI/CLI.hpp>
#include <unistd.h>

#include "prompt.h"

namespace {

using bowstring::shell::Runner;
using Texts = std::vector<std::string>;

constexpr int kFailed = 1;
constexpr int kWrongUsage = 2;

std::pair<std::string, std::string> SplitAtEquals(const std::string& text) {
  const size_t at = text.find('=');
  return {text.substr(0, at), text.substr(at + 1)};
}

CLI::Option* AddRepeated(CLI::App& app, const std::string& names, Texts& values,
                         const std::string& type, const std::string& help) {
  CLI::Option* option =
      app.add_option(names, values, help)->allow_extra_args(false)->type_name(type);
  if (type.find('=') == std::string::npos) return option;
  return option->check([type](const std::string& text) {
    return text.find('=') == std::string::npos ? "expected " + type : "";
  });
}

}  // namespace

int main(int argc, char** argv) {
  std::ios::sync_with_stdio(false);
  // A reader that has gone ends the process quietly, and a file that is too large is an error.
  std::signal(SIGPIPE, SIG_DFL);
  std::signal(SIGXFSZ, SIG_IGN);
  Runner runner;
  Texts commands, files, tables, settings;
  std::optional<std::string> database;
  bool is_read_only = false;

  CLI::App app(
      "Runs SQL over Parquet, CSV, JSON and Arrow files. Without -c or -f it reads standard input.",
      "bowstring");
  const auto* command = AddRepeated(app, "-c,--command", commands, "SQL", "Run these statements");
  const auto* file = AddRepeated(app, "-f,--file", files, "FILE", "Run the statements in a file");
  AddRepeated(app, "--table", tables, "NAME=PATH",
              "Name a file, a folder, a glob, or - for standard input");
  auto* stored =
      app.add_option("--database", database, "Keep tables in this folder of Delta tables")
          ->type_name("FOLDER");
  app.add_flag("--read-only", is_read_only, "Change nothing in the database")->needs(stored);
  AddRepeated(app, "--set", settings, "NAME=VALUE", "Change a setting");
  app.add_option_function<std::string>(
         "--threads", [&](const auto& n) { settings.push_back("threads=" + n); },
         "Threads for a query")
      ->type_name("N");
  app.add_option_function<std::string>(
         "--memory-limit", [&](const auto& size) { settings.push_back("memory_limit=" + size); },
         "Such as 2GiB")
      ->type_name("SIZE");
  app.add_option("--format", runner.output.format, "How to write results")
      ->check(CLI::IsMember(bowstring::shell::Formats()));
  app.add_flag("--escape-formulas,!--no-escape-formulas", runner.output.escapes_formulas,
               "Keep spreadsheets from running the cells of CSV and TSV results; the default");
  app.add_option("--error-format", runner.error_format, "How to write errors")
      ->check(CLI::IsMember({"text", "json"}));
  auto* check = app.add_flag_callback(
      "--check", [&] { runner.task = Runner::Task::kCheck; },
      "Report every error and doubtful name, and run nothing");
  app.add_flag_callback(
         "--qualify", [&] { runner.task = Runner::Task::kQualify; },
         "Print the SQL with its columns qualified, and run nothing")
      ->excludes(check);
  app.add_flag("--timing", runner.timing, "Write each statement's time to standard error");
  app.set_version_flag("--version", "bowstring " + std::string(bowstring::Version()));
  try {
    app.parse(argc, argv);
  } catch (const CLI::ParseError& error) {
    return app.exit(error) == 0 ? 0 : kWrongUsage;
  }

  arrow::Status status;
  for (const std::string& table : tables) {
    const auto [name, path] = SplitAtEquals(table);
    status &= runner.session.RegisterFile(name, path);
  }
  // After the tables, which thus stay readable if the settings confine file access.
  arrow::Status usage;
  for (const std::string& setting : settings) {
    const auto [name, value] = SplitAtEquals(setting);
    usage &= runner.session.Set(name, value);
  }
  const int failure_status = usage.ok() ? kFailed : kWrongUsage;
  status = usage & status;
  if (status.ok() && database) status = runner.session.Attach(*database, "", is_read_only);
  auto next_command = commands.begin();
  auto next_file = files.begin();
  for (const CLI::Option* option : app.parse_order()) {
    if (status.ok() && option == command) status = runner.RunText(*next_command++);
    if (status.ok() && option == file) status = runner.RunFile(*next_file++);
  }
  if (status.ok() && commands.empty() && files.empty()) {
    if (isatty(STDIN_FILENO) != 0 && runner.task == Runner::Task::kRun)
      bowstring::shell::Prompt(&runner);
    else
      status = runner.RunStandardInput();
  }
  if (status.ok() && !runner.has_faults && !runner.qualified.empty()) {
    std::cout << runner.qualified;
    if (!commands.empty() && !runner.qualified.ends_with('\n')) std::cout << '\n';
    status = bowstring::shell::FlushOutput();
  }
  runner.Report(status);
  // A script that runs the shell stops too only if the shell dies of the signal.
  if (!status.ok() && bowstring::shell::Watch::WasInterrupted()) std::raise(SIGINT);
  return status.ok() && !runner.has_faults ? 0 : failure_status;
}
