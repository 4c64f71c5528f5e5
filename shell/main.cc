// The command line.
#include <csignal>
#include <iostream>

#include <CLI/CLI.hpp>
#include <unistd.h>

#include "prompt.h"
#include "tools.h"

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
  return option->check([type](const std::string& text) {
    return text.find('=') == std::string::npos ? "expected " + type : "";
  });
}

arrow::Status Run(Runner* runner, const std::vector<bowstring::shell::Argument>& arguments) {
  if (!arguments.empty()) return RunArguments(runner, arguments);
  if (isatty(STDIN_FILENO) == 0) return runner->RunText(bowstring::shell::ReadAll(std::cin));
  Prompt(runner);
  return arrow::Status::OK();
}

}  // namespace

int main(int argc, char** argv) {
  std::ios::sync_with_stdio(false);
  // A reader that has gone ends the process quietly, and a file that is too large is an error.
  std::signal(SIGPIPE, SIG_DFL);
  std::signal(SIGXFSZ, SIG_IGN);
  Runner runner;
  std::vector<bowstring::shell::Argument> arguments;
  Texts tables, settings;
  std::optional<std::string> database;
  bool is_read_only = false;

  CLI::App app(
      "Runs SQL over Parquet, CSV, JSON and Arrow files. Without -c or -f it reads standard input.",
      "bowstring");
  app.add_option_function<std::string>(
         "-c,--command", [&](const auto& sql) { arguments.push_back({.sql = sql}); },
         "Run these statements")
      ->type_name("SQL")
      ->trigger_on_parse();
  app.add_option_function<Texts>(
         "-f,--file", [&](const auto& paths) { arguments.push_back({.paths = paths}); },
         "Run the statements in a file, a folder or a glob")
      ->type_name("PATH")
      ->trigger_on_parse();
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
  app.add_option("--error-format", runner.errors.format, "How to write errors")
      ->check(CLI::IsMember({"text", "json", "github", "sarif"}));
  bowstring::shell::Tools tools(&app);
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
    if (tools.serves() && (path == "-" || path == "/dev/stdin")) {
      app.exit(CLI::ValidationError("--lsp needs standard input for itself"));
      return kWrongUsage;
    }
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
  if (status.ok())
    status = tools.is_chosen() ? tools.Run(&runner, arguments) : Run(&runner, arguments);
  runner.errors.Report(status);
  runner.errors.Finish();
  // A script that runs the shell stops too only if the shell dies of the signal.
  if (!status.ok() && bowstring::shell::Watch::WasInterrupted()) std::raise(SIGINT);
  return status.ok() && !tools.has_faults() ? 0 : failure_status;
}
