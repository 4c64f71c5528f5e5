#pragma once

#include <chrono>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include <arrow/result.h>

#include "bowstring/export.h"

namespace bowstring {

/// \brief What to do when two result columns have the same name once qualifiers are stripped.
enum class DuplicateOutputNames : uint8_t {
  kError,    ///< Fail with `duplicate_output`.
  kQualify,  ///< Name just the clashing columns `t1.id`, `t2.id`.
  kSuffix,   ///< Name them `id`, `id_1`.
};

/// \brief Where NULLs sort if a key does not say.
enum class NullOrder : uint8_t {
  kNullsFirst,
  kNullsLast,
  kNullsFirstOnAscLastOnDesc,  ///< As the smallest values, as in SQLite and MySQL.
  kNullsLastOnAscFirstOnDesc,  ///< As the largest values, as in PostgreSQL.
};

/// \brief The direction of a sort key that does not say.
enum class SortDirection : uint8_t { kAscending, kDescending };

/// \brief The settings of a session. `SET`, `--set` and Python keywords use the same names.
struct BOWSTRING_API SessionOptions {
  /// Threads that one query may use; 0 means one for each core.
  int threads = 0;
  /// Bytes that a session's queries may hold together; 0 means no limit.
  int64_t memory_limit = DefaultMemoryLimit();
  /// Where rows go that do not fit in `memory_limit`; empty means the system's folder for that.
  std::string temp_directory{};
  /// How long a query may run; zero means for ever.
  std::chrono::milliseconds timeout{0};
  /// The most rows that operators work on at a time.
  int batch_size = 8192;
  /// The zone of TIMESTAMPTZ values that SQL makes, and of text without an offset cast to one.
  std::string time_zone = "UTC";
  DuplicateOutputNames duplicate_output_names = DuplicateOutputNames::kError;
  /// Whether each result field's metadata names the source columns that its values come from.
  bool lineage_metadata = false;

  /// Whether files may be read and written at all.
  bool file_access = true;
  /// If there are any, only files below these folders may be read and written.
  std::vector<std::string> allowed_directories{};
  /// Whether SQL's SET and RESET are refused.
  bool lock_settings = false;

  /// The S3 server, if it is not Amazon's. Where these five are empty, the usual `AWS_*` variables
  /// and profiles decide.
  std::string s3_endpoint{};
  std::string s3_region{};
  std::string s3_access_key_id{};
  std::string s3_secret_access_key{};
  std::string s3_session_token{};
  /// The Google Cloud Storage server, if it is not Google's.
  std::string gcs_endpoint{};
  std::string gcs_access_token{};
  /// The Azure account and its credentials. If empty, the usual `AZURE_*` variables decide.
  std::string azure_storage_connection_string{};
  /// How long a request may wait for a connection or for more bytes.
  std::chrono::milliseconds http_timeout{30'000};
  /// How often a request that has failed in passing is sent again.
  int http_retries = 4;
  /// A file of the certificates that TLS trusts; empty means the system's.
  std::string ca_cert_file{};

  /// Whether to optimize plans. Answers are the same either way.
  bool optimizer = true;
  /// Names of optimizer rules to leave out; comma-separated as text.
  std::vector<std::string> disabled_rules{};
  /// Whether to check the plan's consistency after every optimizer rule.
  bool verify_plans = false;
  /// Whether operators spill as if memory were short. Answers are the same either way.
  bool force_spilling = false;

  /// Whether `/` on integers drops the fraction. If not, it gives a DOUBLE.
  bool integer_division = true;
  NullOrder default_null_order = NullOrder::kNullsLastOnAscFirstOnDesc;
  SortDirection default_order = SortDirection::kAscending;

  /// \brief 80% of the machine's memory, or of the control group's if that is less.
  static int64_t DefaultMemoryLimit();

  /// \brief Change one setting from its text, as in `Set("memory_limit", "2GiB")`.
  arrow::Status Set(std::string_view name, std::string_view value);

  /// \brief One setting's value, as text that `Set` accepts.
  arrow::Result<std::string> Get(std::string_view name) const;

  /// \brief The names of all settings.
  static std::vector<std::string> Names();
};

}  // namespace bowstring
