#include "tools.h"

#include <algorithm>
#include <iostream>
#include <set>

#include <unistd.h>

namespace bowstring::shell {
namespace {

arrow::Status Add(const Argument& argument, Project* project) {
  if (!argument.paths.empty()) return project->AddPaths(argument.paths);
  project->AddText(argument.sql);
  return arrow::Status::OK();
}

arrow::Status RunProject(Runner* runner, const Project& project) {
  ARROW_ASSIGN_OR_RAISE(std::vector<Project::Source> sources, project.InOrder());
  for (Project::Source& source : sources) {
    if (runner->has_quit) break;
    // An earlier statement may have written the file anew.
    ARROW_RETURN_NOT_OK(source.is_file ? runner->RunFile(source.path)
                                       : runner->RunText(std::move(source.text), source.path));
  }
  return arrow::Status::OK();
}

// Of the first `=` that is outside quotes.
size_t FindEquals(std::string_view text) {
  char quote = 0;
  for (size_t i = 0; i < text.size(); ++i) {
    if (quote == 0 && text[i] == '=') return i;
    if (text[i] == quote) {
      quote = 0;
    } else if (quote == 0 && (text[i] == '"' || text[i] == '`')) {
      quote = text[i];
    }
  }
  return std::string_view::npos;
}

arrow::Status PrintText(const std::string& text, bool ends_line) {
  std::cout << (isatty(STDOUT_FILENO) != 0 ? Harmless(text, "\n\t") : text);
  if (ends_line && !text.empty() && !text.ends_with('\n')) std::cout << '\n';
  return FlushOutput();
}

// What came from no file has nowhere else to go, so it is printed.
arrow::Status Save(const SessionContext& session, Project* project) {
  std::vector<Project::Source> texts = project->sources();
  const bool has_files =
      std::erase_if(texts, [](const auto& source) { return source.is_file; }) > 0;
  {
    // Ctrl-C must not end the process between two files.
    const Watch watch(session);
    ARROW_RETURN_NOT_OK(project->Write());
  }
  for (const Project::Source& source : texts) {
    if (source.is_edited || !has_files)
      ARROW_RETURN_NOT_OK(PrintText(source.text, texts.size() > 1));
  }
  return arrow::Status::OK();
}

arrow::Status Serve(const SessionContext& session, const std::vector<Argument>& arguments) {
  std::vector<std::vector<std::string>> paths;
  paths.reserve(arguments.size());
  for (const Argument& argument : arguments) paths.push_back(argument.paths);
  return Project::ServeEditor(session, std::move(paths), &std::cin, &std::cout);
}

}  // namespace

arrow::Status RunArguments(Runner* runner, const std::vector<Argument>& arguments) {
  Project project(runner->session);
  for (const Argument& argument : arguments) {
    const arrow::Status added = Add(argument, &project);
    if (added.ok()) continue;
    // What comes before a file may be what writes it.
    if (const arrow::Status ran = RunProject(runner, project); !ran.ok()) {
      runner->errors.Report(added);
      return ran;
    }
    project = Project(runner->session);
    ARROW_RETURN_NOT_OK(Add(argument, &project));
  }
  return RunProject(runner, project);
}

Tools::Tools(CLI::App* app)
    : choice_(app->add_option_group("Tools", "None of these runs a statement")) {
  choice_->require_option(0, 1);
  auto* check = choice_->add_flag("--check", "Report every error and doubtful name");
  choice_->add_flag("--qualify", qualifies_, "Print the SQL with its columns qualified");
  choice_->add_option("--impact", impact_, "Report what an ALTER or a DROP would break or change")
      ->type_name("SQL");
  choice_->add_option("--lineage", lineage_, "Print where each column comes from")
      ->type_name("json|openlineage|dot|html")
      ->check([](const std::string& name) {
        const arrow::Status status = ParseLineageFormat(name).status();
        return status.ok() ? "" : Diagnostic::From(status).message;
      });
  auto* rename =
      choice_->add_option("--rename", rename_, "Print the diff that renames a table or a column")
          ->type_name("OLD=NEW")
          ->check([](const std::string& text) {
            return FindEquals(text) == std::string::npos ? "expected OLD=NEW" : "";
          });
  choice_->add_flag("--lsp", serves_, "Be a language server on standard input and output")
      ->excludes(app->get_option("--command"));
  app->add_flag("--fix", fixes_, "Apply each fix that is the only one")->needs(check);
  app->add_flag("--write", writes_, "Change the files, and print no diff")->needs(rename);
  app->add_flag("--deny-warnings", denies_warnings_, "Fail if --check or --impact gives a warning");
}

arrow::Status Tools::Report(Runner* runner,
                            const arrow::Result<std::vector<Diagnostic>>& findings) {
  ARROW_RETURN_NOT_OK(findings);
  for (const Diagnostic& finding : *findings) {
    runner->errors.Report(finding);
    has_faults_ |= denies_warnings_ || !finding.is_warning();
  }
  return arrow::Status::OK();
}

arrow::Status Tools::Fix(Runner* runner, Project* project) {
  const arrow::Result<std::vector<Diagnostic>> remaining = project->Fix();
  ARROW_RETURN_NOT_OK(remaining);
  ARROW_RETURN_NOT_OK(Save(runner->session, project));
  return Report(runner, remaining);
}

arrow::Status Tools::Rename(const Runner& runner, Project* project) const {
  const size_t equals = FindEquals(*rename_);
  ARROW_RETURN_NOT_OK(project->Rename(rename_->substr(0, equals), rename_->substr(equals + 1)));
  if (writes_) return Save(runner.session, project);
  ARROW_ASSIGN_OR_RAISE(const std::string diff, project->Diff());
  return PrintText(diff, false);
}

arrow::Status Tools::ReportFirstErrors(Runner* runner, const Project& project,
                                       const arrow::Status& failure) {
  if (Diagnostic::From(failure).code == ErrorCode::kDependencyCycle) return failure;
  ARROW_ASSIGN_OR_RAISE(std::vector<Diagnostic> found, project.Check());
  std::set<const std::string*> texts;
  std::erase_if(found, [&](const Diagnostic& finding) {
    // Qualifying does not mind a result whose names clash.
    return finding.is_warning() || finding.code == ErrorCode::kDuplicateOutput ||
           !texts.insert(finding.source.get()).second;
  });
  return found.empty() ? failure : Report(runner, std::move(found));
}

arrow::Status Tools::Run(Runner* runner, const std::vector<Argument>& arguments) {
  if (serves_) return Serve(runner->session, arguments);
  Project project(runner->session);
  if (arguments.empty()) project.AddText(ReadAll(std::cin));
  for (const Argument& argument : arguments) ARROW_RETURN_NOT_OK(Add(argument, &project));
  if (impact_) return Report(runner, project.Impact(*impact_));
  if (rename_) return Rename(*runner, &project);
  if (lineage_) {
    ARROW_ASSIGN_OR_RAISE(const std::string text, project.Lineage(*ParseLineageFormat(*lineage_)));
    return PrintText(text, false);
  }
  if (qualifies_) {
    const arrow::Result<std::string> script = project.Qualify();
    if (!script.ok()) return ReportFirstErrors(runner, project, script.status());
    return PrintText(*script, std::ranges::any_of(arguments, [](const Argument& argument) {
      return argument.paths.empty();
    }));
  }
  return fixes_ ? Fix(runner, &project) : Report(runner, project.Check());
}

}  // namespace bowstring::shell
