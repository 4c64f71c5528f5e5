// One SQL text of a project.
#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

namespace bowstring {

using TextPtr = std::shared_ptr<const std::string>;

struct SourceFile {
  // For a file that is just a query, as a dbt model is: what is made of it.
  struct Model {
    std::vector<std::string> name;
    bool is_view = false;
  };

  // Empty for a text that is in no file.
  std::string path{};
  // What is no SQL, such as a byte order mark, is blank here, so that spans hold for the file.
  TextPtr text{};
  std::optional<Model> model{};
  // Another tool writes it, so an edit would not last.
  bool is_generated = false;
};

}  // namespace bowstring
