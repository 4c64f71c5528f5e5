#include "formats/text/sampling.h"

#include "formats/text/inference_sample.h"

namespace bowstring {

TextOptions::TextOptions(OptionReader* options)
    : encoding(options->Text("encoding").value_or("")),
      formats(TakeTimeFormats(options)),
      sample_size(options->Count("sample_size", -1).value_or(20'480)),
      ignore_errors(options->Flag("ignore_errors").value_or(false)) {}

Result<double> SampleFile(const ReadRequest& request, const InputFile& file,
                          const TextOptions& options, const BoundaryFinder& find_boundary,
                          const ChunkObserver& observe,
                          const std::function<bool(size_t)>& wants_more) {
  constexpr size_t kMostSampledBytes = 16 << 20;
  const bool takes_all = options.sample_size < 0 || request.inference_sample->needs_whole_files();
  const size_t share = static_cast<size_t>(options.sample_size) / request.files.size();
  for (const Chunk& chunk : request.inference_sample->ChunksOf(file))
    RETURN_IF_ERROR(observe(chunk));
  ASSIGN_OR_RETURN(ChunkStream chunks, ChunkStream::Open(file, options.encoding, find_boundary));
  size_t rows = 0, bytes = 0;
  do {
    RETURN_IF_ERROR(request.query->CheckRunning());
    ASSIGN_OR_RETURN(const std::optional<Chunk> chunk, chunks.Next());
    ASSIGN_OR_RETURN(const size_t more, observe(*chunk));
    rows += more;
    bytes += chunk->text.size();
    if (chunk->is_last) return static_cast<double>(rows);
  } while (takes_all || (rows < share && bytes < kMostSampledBytes) || wants_more(bytes));
  const double size = file.EstimateDecompressedSize();
  return static_cast<double>(rows) * std::max(1.0, size / static_cast<double>(bytes));
}

}  // namespace bowstring
