// Adding files to a folder that keeps others, on the local disk or in an object store.
#pragma once

#include <filesystem>
#include <functional>
#include <string>
#include <vector>

#include "io/staged_folder.h"

namespace bowstring {

// Its paths are relative.
struct FolderChange {
  struct Addition {
    std::filesystem::path staged;
    // The folder that it goes into, under a name that no other writer chooses.
    std::filesystem::path partition;
  };

  std::vector<Addition> added;
  std::vector<std::filesystem::path> removed;
};

using PlanChange =
    std::function<Result<FolderChange>(const std::vector<std::filesystem::path>& staged)>;

// `fill` writes the new files in a local staging folder, and `plan` then says what to do with them.
// All files are added before any is removed. A failure undoes the change, except that an object
// store cannot bring a removed file back.
Status ChangeFolder(const std::string& path, const FileAccess& access, const FillFolder& fill,
                    const PlanChange& plan);

// Runs `look` while no ChangeFolder is planning or changing that local folder, if there is one.
Status WhileUnchanged(const std::string& path, const FileAccess& access,
                      const std::function<Status()>& look);

}  // namespace bowstring
