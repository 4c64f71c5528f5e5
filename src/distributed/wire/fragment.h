// A stage as it travels to a worker. Columns are known by id, and functions by how they were bound.
#pragma once

#include <functional>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "distributed/stage_plan.h"
#include "tables/file_snapshot.h"

namespace bowstring {

// All but the plan.
struct Fragment {
  // Those of the client's that show in an answer or bound its cost.
  struct Settings {
    std::string time_zone;
    int batch_size = 0;
    // 0 if the client has set none.
    int64_t memory_limit = 0;
    bool force_spilling = false;
    // The whole query's, for a piece that its scheduler fails to stop.
    int64_t timeout_ms = 0;
    // The SQL that the plan's spans point into.
    std::optional<std::string> source;
    // See storage_settings.h. Empty unless the stage reads URLs.
    std::vector<std::string> storage{};
  };

  // The kinds of table that a fragment scans, besides a lake table.
  struct Input {
    size_t index = 0;
  };
  struct Files {
    // Which of the query's tables it is, for a WrongGuessReport.
    size_t number = 0;
    FileSnapshot snapshot;
  };
  struct Series {
    std::vector<Value> arguments;
    bool includes_stop = false;
    std::string time_zone;
  };
  using Table = std::variant<Input, Files, Series, LakeVersion>;

  // Each run of a piece writes `file_name` in a new folder within `folder`.
  struct Target {
    std::string folder;
    std::string file_name;
    FileOptions options;
    std::shared_ptr<arrow::Schema> schema;
    // What the rows are converted to, to match the files that they join.
    std::shared_ptr<arrow::Schema> stored;
  };

  Settings settings;
  int pieces = 1;
  int outputs = 1;
  size_t width = 0;
  std::vector<size_t> keys;
  std::optional<Target> target;
  std::vector<Table> tables;
};

// What a piece tells the client of a wrong guess.
struct WrongGuessReport {
  size_t table = 0;
  Chunk chunk;
  std::string message;
  std::string detail;
  std::string hint;
};

// `table_of` gives a scan's position in the fragment's tables.
Result<std::string> EncodeFragment(std::string_view version, const Fragment& fragment,
                                   const PlanPtr& plan,
                                   const std::function<size_t(const plan::Scan&)>& table_of);

struct DecodedFragment {
  Fragment fragment;
  PlanPtr plan;
};

// `open` gives the fragment's tables. Columns and CTEs get new ids.
using TableOpener = std::function<Result<std::vector<TablePtr>>(const Fragment&)>;
Result<DecodedFragment> DecodeFragment(std::string_view version, std::string_view bytes,
                                       const BindContext& functions, const TableOpener& open);

Result<std::string> EncodeWrongGuess(const WrongGuessReport& guess);
Result<WrongGuessReport> DecodeWrongGuess(std::string_view bytes);

}  // namespace bowstring
