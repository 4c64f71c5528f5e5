#include "functions/aggregate/state_accumulator.h"

#include <algorithm>
#include <cstring>

#include "vector/take.h"

namespace bowstring {
namespace {

constexpr size_t kWordBytes = sizeof(int64_t);

// Between a word of a vector and a state, whose last word may be shorter.
void CopyWord(void* to, const void* from, size_t bytes_left) {
  if (bytes_left >= kWordBytes) {
    std::memcpy(to, from, kWordBytes);
  } else {
    std::memcpy(to, from, bytes_left);
  }
}

}  // namespace

StateAccumulator::StateAccumulator(const StateFunctions& functions, Finisher finish)
    : functions_(functions), finish_(std::move(finish)) {}

StateAccumulator::~StateAccumulator() {
  if (!is_trivial()) functions_.destroy(StateAt(0), size_);
}

void StateAccumulator::Resize(size_t groups) {
  if (groups <= size_) return;
  if (groups * functions_.state_size > buffer_.size()) {
    const size_t bytes = std::max(groups, 2 * size_) * functions_.state_size;
    if (is_trivial()) {
      buffer_ = buffer_.Enlarged(size_ * functions_.state_size, bytes);
    } else {
      Buffer larger = Buffer::Allocate(bytes);
      functions_.move_construct(StateAt(0), size_, larger.as<void>());
      functions_.destroy(StateAt(0), size_);
      buffer_ = std::move(larger);
    }
  }
  functions_.construct(StateAt(size_), groups - size_);
  size_ = groups;
}

Status StateAccumulator::Update(std::span<const Vector> arguments, Selection groups) {
  functions_.update(StateAt(0), arguments, groups, &heap_bytes_);
  return Status::OK();
}

Status StateAccumulator::UpdateOneGroup(std::span<const Vector> arguments, Selection groups) {
  functions_.update_one_group(StateAt(0), arguments, groups, &heap_bytes_);
  return Status::OK();
}

Status StateAccumulator::Merge(const Accumulator& other, Selection from, Selection to) {
  functions_.merge(static_cast<const StateAccumulator&>(other).StateAt(0), from, StateAt(0), to,
                   &heap_bytes_);
  return Status::OK();
}

Result<Vector> StateAccumulator::Finish(size_t first, size_t count) const {
  return finish_(StateAt(first), count);
}

std::optional<LogicalType> StateAccumulator::state_type() const {
  if (!is_trivial()) return std::nullopt;
  std::vector<LogicalType::Field> words;
  for (size_t at = 0; at < functions_.state_size; at += kWordBytes)
    words.push_back({Concat("w", words.size()), LogicalType::BigInt()});
  return LogicalType::Struct(words);
}

Result<Vector> StateAccumulator::ExportStates(size_t first, size_t count) const {
  const size_t size = functions_.state_size;
  const char* bytes = StateAt(first);
  std::vector<Vector> words;
  for (size_t at = 0; at < size; at += kWordBytes) {
    auto* values =
        words.emplace_back(Vector::Allocate(PhysicalType::kInt64, count)).mutable_values<int64_t>();
    for (size_t i = 0; i < count; ++i) CopyWord(&values[i], bytes + (i * size) + at, size - at);
  }
  return Vector::Struct(std::move(words), count);
}

Status StateAccumulator::ImportStates(const Vector& states, Selection groups) {
  const size_t size = functions_.state_size;
  const Buffer imported = Buffer::Allocate(groups.size() * size);
  char* bytes = imported.as<char>();
  for (size_t at = 0; at < size; at += kWordBytes) {
    const Vector word = Flatten(states.children()[at / kWordBytes]);
    const auto* values = word.values<int64_t>();
    for (size_t i = 0; i < groups.size(); ++i)
      CopyWord(bytes + (i * size) + at, &values[i], size - at);
  }
  functions_.merge(bytes, AllRows(groups.size()), StateAt(0), groups, &heap_bytes_);
  return Status::OK();
}

// Out of line, so that a unity build does not repeat it for each type of state.
[[gnu::noinline]] BoundFunction MakeStateAggregate(std::initializer_list<LogicalType> arguments,
                                                   const LogicalType& result,
                                                   const StateFunctions& functions,
                                                   const StateAccumulator::Finisher& finish) {
  return MakeAggregate(arguments, result, {[&functions, finish] {
                         return std::make_unique<StateAccumulator>(functions, finish);
                       }});
}

}  // namespace bowstring
