#pragma once

#include <iosfwd>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include <arrow/result.h>

#include "bowstring/diagnostic.h"
#include "bowstring/export.h"
#include "bowstring/lineage.h"
#include "bowstring/project_lineage.h"
#include "bowstring/session_context.h"

namespace bowstring {

/// \brief SQL files and texts, ordered by what they create and use. For one thread at a time.
///
/// Each tool starts from a copy of the session as it is then, and runs no statement. `Fix` and
/// `Rename` edit the texts in memory, and only `Write` changes a file.
///
///     Project project(ctx);
///     ARROW_RETURN_NOT_OK(project.AddPath("models"));
///     ARROW_RETURN_NOT_OK(project.Rename("orders.buyer", "customer_id"));
///     ARROW_RETURN_NOT_OK(project.Write());
class BOWSTRING_API Project {
 public:
  /// \brief A file or a text, as it is now.
  struct Source {
    /// Empty for a text.
    std::string path;
    std::string text;
    /// Whether `path` is that of a regular file, and not of a pipe.
    bool is_file = false;
    bool is_edited = false;
  };

  explicit Project(const SessionContext& session);
  Project(Project&& other) noexcept;
  Project& operator=(Project&& other) noexcept;
  ~Project();

  /// \brief Read a file, the `.sql` files below a folder, the matches of a glob, or a compiled dbt
  /// project. The session's limits on file access hold for the SQL, and not for this path.
  arrow::Status AddPath(const std::string& path);
  /// \brief The same for several paths whose order does not matter, as a glob's does not.
  arrow::Status AddPaths(const std::vector<std::string>& paths);
  void AddText(std::string text);

  /// \brief What has been added, in the order in which to run it. Fails with `dependency_cycle`,
  /// and for a dbt project, which cannot be run.
  arrow::Result<std::vector<Source>> InOrder() const;
  /// \brief Each file and text once, in the order of reading.
  std::vector<Source> sources() const;

  /// \brief Every error that does not follow from another, and the warnings.
  arrow::Result<std::vector<Diagnostic>> Check() const;

  /// \brief All of it as one script, with its columns' names qualified. Fails with the first error.
  arrow::Result<std::string> Qualify() const;

  /// \brief The statements that `change`, an ALTER or a DROP, would break or give another meaning.
  arrow::Result<std::vector<Diagnostic>> Impact(std::string_view change) const;

  /// \brief Each column that the statements make, named like `report.spent`, with its ultimate
  /// sources. Fails with the first error, and with `not_supported` if a list would be incomplete.
  arrow::Result<std::vector<ColumnLineage>> Lineage(
      LineageScope scope = LineageScope::kDirect) const;
  /// \brief The whole graph of columns as text, which says what is not known of it.
  arrow::Result<std::string> Lineage(LineageFormat format) const;

  /// \brief Apply each fix that is its finding's only one, and give the findings that remain.
  arrow::Result<std::vector<Diagnostic>> Fix();

  /// \brief Rename a table or a column, such as `orders.buyer`, wherever it is used. Fails, and
  /// edits nothing, unless every statement is proved to keep its meaning.
  arrow::Status Rename(std::string_view old_name, std::string_view new_name);

  /// \brief The edits that are not written yet, for `git apply` or `patch -p1`.
  arrow::Result<std::string> Diff() const;

  /// \brief Write all of the edited files, or none. Fails if one has changed since it was read.
  arrow::Status Write();

  /// \brief Be a language server on the two streams, until the client exits or `input` ends. Each
  /// of `paths` is as for `AddPaths`; without any, the project is the client's folders. Fails
  /// unless the client has asked for a shutdown.
  static arrow::Status ServeEditor(const SessionContext& session,
                                   std::vector<std::vector<std::string>> paths, std::istream* input,
                                   std::ostream* output);

 private:
  struct Impl;
  std::unique_ptr<Impl> impl_;
};

}  // namespace bowstring
