#include "fuzz/targets.h"

#include <fstream>

#include <arrow/table.h>
#include <arrow/util/compression.h>
#include <bowstring/api.h>

#include "common/error.h"
#include "formats/parquet/snappy.h"
#include "support/scratch_folder.h"

namespace bowstring {
namespace {

using namespace std::chrono_literals;

// With so little time and memory, an input that asks for much ends as an error, and soon.
SessionOptions Tight() {
  return {.threads = 1, .memory_limit = 16 << 20, .timeout = 100ms, .verify_plans = true};
}

std::string FaultOf(const Status& status) {
  return !status.ok() && Diagnostic::From(status).code == ErrorCode::kInternal ? status.ToString()
                                                                               : "";
}

std::string FaultOf(const DataFrame& frame) {
  if (!frame.has_result()) return FaultOf(frame.status());
  const auto table = frame.Collect();
  if (!table.ok()) return FaultOf(table.status());
  return (*table)->Validate().message();
}

std::string FuzzSql(std::string_view sql) {
  static const auto kTable = *SessionContext()
                                  .Sql(R"(
      SELECT i AS id, nullif(i % 3, 1)::INT AS a, 'text of some length ' || i AS b, i / 4e0 AS x,
        (i * 1.25)::DECIMAL(9, 2) AS price, DATE '2024-02-27' + i::INT AS day, i > 2 AS flag,
        range(i) AS items, {'a': i, 'b': 'x'} AS pair FROM range(5) t(i))")
                                  .Collect();
  SessionOptions options = Tight();
  options.file_access = false;
  options.lock_settings = true;
  options.force_spilling = sql.size() % 8 == 0;
  SessionContext context(options);
  if (const Status status = context.RegisterTable("rows", kTable); !status.ok())
    return status.ToString();
  // These two recover from syntax errors.
  for (const Diagnostic& found : Checker(context).Check(sql)) {
    if (found.code == ErrorCode::kInternal) return found.Render();
  }
  std::ignore = context.Complete(sql, sql.size() / 2);
  const DataFrame frame = context.Sql(sql);
  if (!frame.has_result()) return FaultOf(frame.status());
  return FaultOf(frame) + FaultOf(frame.ToSql().status()) + FaultOf(frame.Lineage().status());
}

std::string Stored(std::string_view bytes) {
  static const ScratchFolder kFolder;
  const std::string path = kFolder / "input";
  std::ofstream(path, std::ios::binary) << bytes;
  return path;
}

std::string FuzzCsv(std::string_view text) {
  const std::array<FileOptions, 4> options = {
      {{}, {}, {{"sample_size", 1}}, {{"ignore_errors", true}, {"null_padding", true}}}};
  return FaultOf(
      SessionContext(Tight()).ReadCsv(Stored(text), options[text.size() % options.size()]));
}

std::string FuzzJson(std::string_view text) {
  const DataFrame frame =
      SessionContext(Tight()).ReadJson(Stored(text), {{"ignore_errors", text.size() % 4 == 0}});
  return FaultOf(frame);
}

std::string FuzzParquetFile(std::string_view bytes) {
  const DataFrame frame = SessionContext(Tight()).ReadParquet(Stored(bytes));
  if (!frame.status().ok() || frame.schema().fields().empty()) return FaultOf(frame.status());
  // A filter reads statistics and the page index, and picks rows out of the other columns. A join
  // has the planner read them.
  const DataFrame some = frame.Filter(Col("id") > 20);
  return FaultOf(frame) +
         FaultOf(some.As("a")
                     .Join(frame.Select({"id"}).As("b"), Col("a.id") == Col("b.id"))
                     .Select({"a.*"}));
}

// libsnappy says what the answer is.
std::string FuzzSnappy(Bytes data) {
  const auto ours = Guarded([&]() -> Result<Buffer> { return DecompressSnappy(data); });
  if (!ours.ok()) return FaultOf(ours.status());
  static const auto kCodec = *arrow::util::Codec::Create(arrow::Compression::SNAPPY);
  std::vector<uint8_t> theirs(ours->size() + 1);
  const auto size =
      kCodec->Decompress(std::ssize(data), data.data(), std::ssize(theirs), theirs.data());
  const bool is_same = size.ValueOr(-1) + 1 == std::ssize(theirs) &&
                       std::equal(theirs.begin(), theirs.end() - 1, ours->as<uint8_t>());
  if (!is_same) return "libsnappy reads it otherwise";
  const Buffer start = DecompressSnappy(data, ours->size() / 3);
  const bool is_start =
      start.size() == ours->size() / 3 &&
      std::equal(theirs.data(), theirs.data() + start.size(), start.as<uint8_t>());
  return is_start ? "" : "its start alone is read otherwise";
}

std::string FuzzRle(Bytes data, int width, size_t count) {
  std::vector<uint32_t> values(count + 7);
  const auto bound =
      Guarded([&]() -> Result<uint32_t> { return DecodeRle(data, width, count, values.data()); });
  if (!bound.ok()) return FaultOf(bound.status());
  values.resize(count);
  return std::ranges::all_of(values, [&](uint32_t v) { return v <= *bound; })
             ? ""
             : "a value is above the bound";
}

// What is not a file goes straight to the decoders, after two bytes that say how.
std::string FuzzParquet(std::string_view input) {
  if (input.starts_with("PAR1") || input.size() < 2) return FuzzParquetFile(input);
  const Bytes bytes(reinterpret_cast<const uint8_t*>(input.data()), input.size());
  return bytes[0] < 128 ? FuzzSnappy(bytes.subspan(2))
                        : FuzzRle(bytes.subspan(2), bytes[0] % 64, 3 * size_t{bytes[1]});
}

}  // namespace

std::string Fuzz(std::string_view target, std::string_view input) {
  if (target == "sql") return FuzzSql(input);
  if (target == "csv") return FuzzCsv(input);
  if (target == "json") return FuzzJson(input);
  return target == "parquet" ? FuzzParquet(input) : "there is no such target";
}

}  // namespace bowstring

// libFuzzer's way in. BOWSTRING_FUZZ names the target.
extern "C" int LLVMFuzzerTestOneInput(const char* data, size_t size) {
  static const char* const kTarget = std::getenv("BOWSTRING_FUZZ");
  const std::string fault = bowstring::Fuzz(kTarget != nullptr ? kTarget : "", {data, size});
  if (fault.empty()) return 0;
  std::fprintf(stderr, "FAULT: %s\n", fault.c_str());
  std::abort();
}
