#include "tools/project/arrangement.h"

#include "common/collections.h"
#include "runtime/cancellation.h"
#include "runtime/parallel.h"
#include "tools/project/check_files.h"

namespace bowstring {
namespace {

bool KeepsOrder(const std::vector<Input>& inputs) {
  // A move past a `.quit` would change which of them run at all.
  if (std::ranges::all_of(inputs, &Input::is_named) && std::ranges::any_of(inputs, &Input::quits))
    return true;
  // Texts alone are like one script, and need not be lexed to find that out.
  return inputs.size() == 1 || std::ranges::all_of(inputs, [](const Input& input) {
           return input.document != nullptr && input.document->path.empty();
         });
}

Arrangement Arrange(const Session& session, std::vector<Input> inputs) {
  if (KeepsOrder(inputs)) return {std::move(inputs)};
  std::vector<const SourceFile*> files;
  for (const Input& input : inputs) {
    for (const Input::Part& part : input.parts) files.push_back(&part.file);
  }
  std::vector<Footprint> footprints(files.size());
  constexpr size_t kFilesPerTask = 32;
  const Status scanned =
      InParallelSteps(*CurrentQuery::Get(), files.size(), kFilesPerTask, [&](size_t i, size_t end) {
        for (; i < end; ++i) footprints[i] = FootprintOf(*files[i]);
      });
  if (!scanned.ok()) throw Failure(scanned);
  const Footprint* next = footprints.data();
  std::vector<OrderInput> unordered;
  std::unordered_set<std::string> missing;
  for (const Input& input : inputs) {
    CheckCancelled();
    unordered.push_back({{}, input.group, input.is_named});
    for (size_t i = 0; i < input.parts.size(); ++i) unordered.back().parts.push_back(next++);
    for (const Name& name : input.missing_tables)
      missing.insert(KeyOf(Mention::Kind::kTable, name));
  }
  FileOrder found = OrderFiles(session, unordered);
  for (const Footprint& footprint : footprints) found.excused.Add(footprint, missing);
  return {Map(found.order, [&](size_t input) { return std::move(inputs[input]); }),
          std::move(found.cycles), std::move(found.excused)};
}

}  // namespace

Status RunCancellably(const Session& session, const std::function<Status()>& body) {
  return Guarded([&] {
    SessionOptions settings = session.options();
    settings.timeout = {};
    const auto task = session.StartTask(settings);
    const CurrentQuery current(task.get());
    return body();
  });
}

Result<Arrangement> Arrangement::Of(const Session& session, Sources* sources) {
  Arrangement arrangement;
  RETURN_IF_ERROR(RunCancellably(session, [&] {
    arrangement = Arrange(session, sources->Inputs(!FileAccess(session.options()).is_confined()));
    return Status::OK();
  }));
  return arrangement;
}

std::vector<Input::Part> Arrangement::Parts() const {
  std::vector<Input::Part> parts;
  for (const Input& input : inputs) Extend(&parts, input.parts);
  return parts;
}

Result<std::vector<SourceFile>> Arrangement::Files() const {
  if (!cycles.empty()) return cycles[0].ToStatus();
  for (const Input& input : inputs) {
    if (!input.faults.empty()) return input.faults[0].ToStatus();
  }
  return Map(Parts(), [](const Input::Part& part) { return part.file; });
}

Result<std::vector<Diagnostic>> Arrangement::Check(const Session& session) const {
  std::vector<std::vector<Diagnostic>> by_file;
  RETURN_IF_ERROR(RunCancellably(session, [&] {
    return CheckFiles(session, Map(Parts(), std::mem_fn(&Input::Part::file))).Value(&by_file);
  }));
  std::vector<Diagnostic> found = cycles;
  auto own = by_file.begin();
  for (const Input& input : inputs) {
    Extend(&found, input.faults);
    for (const auto end = own + std::ssize(input.parts); own != end; ++own) {
      std::erase_if(*own, [&](const Diagnostic& finding) { return excused.Covers(finding); });
      std::ranges::move(*own, std::back_inserter(found));
    }
  }
  return found;
}

}  // namespace bowstring
