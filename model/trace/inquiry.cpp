#include "model/trace/inquiry.hpp"

#include <algorithm>

#include "model/trace/value_text.hpp"

namespace wavecheck::trace {
namespace {

// Each round is one more replay, in which the workgroups that the last one led to are traced too.
constexpr int kMostRounds = 3;
constexpr std::size_t kMostWorkgroups = 16;
constexpr std::size_t kMostWriters = 8;
// Enough to get from a store back to the arithmetic before it.
constexpr std::size_t kValuesForFormat = 64;
constexpr u64 kWidestElement = 8;

}  // namespace

Inquiry::Inquiry(const saved::Launch& launch, const Question& question)
    : launch_(launch), question_(question), address_(question.address), format_(question.format) {
  if (format_ != nullptr) bytes_ = bytes_of(*format_);
  std::set<Workgroup> workgroups = find_writers();
  for (int round = 0; round < kMostRounds; ++round) {
    if (!workgroups.empty()) trace(workgroups);
    dependence_ = std::make_unique<Dependence>(*replay_, *recording_);
    if (round == 0 && format_ == nullptr) find_element();
    slice_ = slice_of(launch_, *recording_, *dependence_, address_, bytes_, word(),
                      question_.most_values);
    const std::size_t before = workgroups.size();
    for (const Workgroup& missing : slice_.missing_workgroups)
      if (workgroups.size() < kMostWorkgroups) workgroups.insert(missing);
    if (workgroups.size() == before || slice_.is_cut) break;
  }
}

Inquiry::~Inquiry() = default;

u64 Inquiry::word() const {
  return word_in(std::span(around_).subspan(kWidestElement + address_ - question_.address, bytes_));
}

// What an atomic leaves comes from those before it too.
std::set<Workgroup> Inquiry::find_writers() {
  recording_ = std::make_unique<Recording>(address_, bytes_);
  replay_ = std::make_unique<saved::Replay>(
      launch_, saved::Replay::watched_by(*recording_, question_.filter));
  abort_ = replay_->run();
  replay_->read(address_ - kWidestElement, around_);

  std::set<Workgroup> writers;
  for (u32 byte = 0; byte < bytes_; ++byte) {
    for (Time time = kAtEnd; writers.size() < kMostWriters;) {
      const auto store = recording_->last_store({wave::Space::global, address_ + byte}, time);
      if (!store) break;
      time = store->access->time;
      writers.insert(workgroup_of(recording_->wave(recording_->event(time).wave).id));
      if (store->access->kind != wave::AccessKind::atomic) break;
    }
  }
  return writers;
}

void Inquiry::trace(const std::set<Workgroup>& workgroups) {
  dependence_.reset();
  replay_.reset();
  recording_ = std::make_unique<Recording>(workgroups);
  replay_ = std::make_unique<saved::Replay>(
      launch_, saved::Replay::watched_by(*recording_, question_.filter));
  try {
    replay_->run();
  } catch (const Recording::IsComplete&) {  // NOLINT(bugprone-empty-catch)
    // The rest of the launch cannot change these bytes.
  }
}

// Tries the sizes from the usual one down, until the bytes turn out to be one instruction's result.
void Inquiry::find_element() {
  const auto store = recording_->last_store({wave::Space::global, address_}, kAtEnd);
  const saved::Buffer& buffer = *launch_.buffer_at(question_.address);
  const u64 start = store ? store->access->address(store->lane) : buffer.address;
  const u32 stored = store ? store->access->bytes : 4;
  const auto take = [&](u32 size) {
    address_ = question_.address - (question_.address - start) % size;
    bytes_ = static_cast<u32>(std::min<u64>(size, buffer.address + buffer.size - address_));
  };
  for (u32 size = std::min(stored, 4U); size != 0; size /= 2) {
    take(size);
    const Slice start_of_trail =
        slice_of(launch_, *recording_, *dependence_, address_, bytes_, word(), kValuesForFormat);
    format_ = start_of_trail.values[start_of_trail.roots[0]].format;
    const u32 widest = size == 4 ? stored : size;
    if (format_ != nullptr && bytes_of(*format_) <= widest) return take(bytes_of(*format_));
  }
  format_ = nullptr;
  take(std::min(stored, 4U));
}

}  // namespace wavecheck::trace
