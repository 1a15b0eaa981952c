// Finds out where some bytes of a launch's result came from, by replaying it: once to learn which
// workgroups wrote them, and again to trace those.
#pragma once

#include <memory>
#include <optional>
#include <string>

#include "model/saved/replay.hpp"
#include "model/trace/slice.hpp"

namespace wavecheck::trace {

struct Question {
  u64 address = 0;
  // Without one, it is that of the instruction which made the first byte.
  const number::Format* format = nullptr;
  std::size_t most_values = 12'000;
  finding::Filter filter;  // for its libraries
};

class Inquiry {
 public:
  // The launch outlives this, and has a buffer at the address.
  Inquiry(const saved::Launch& launch, const Question& question);
  ~Inquiry();

  // The element that holds the byte, and what it holds in the end.
  [[nodiscard]] u64 address() const { return address_; }
  [[nodiscard]] u32 bytes() const { return bytes_; }
  [[nodiscard]] const number::Format* format() const { return format_; }
  [[nodiscard]] u64 word() const;

  [[nodiscard]] const Slice& slice() const { return slice_; }
  [[nodiscard]] const Recording& recording() const { return *recording_; }
  [[nodiscard]] saved::Replay& replay() const { return *replay_; }
  // Why the kernel did not reach its end.
  [[nodiscard]] const std::optional<std::string>& abort() const { return abort_; }

 private:
  std::set<Workgroup> find_writers();
  void trace(const std::set<Workgroup>& workgroups);
  void find_element();

  const saved::Launch& launch_;
  Question question_;
  u64 address_;
  u32 bytes_ = 1;
  const number::Format* format_;
  std::array<std::byte, 24> around_{};  // the final bytes, from eight before the question's address
  std::optional<std::string> abort_;
  std::unique_ptr<Recording> recording_;
  std::unique_ptr<saved::Replay> replay_;
  std::unique_ptr<Dependence> dependence_;
  Slice slice_;
};

}  // namespace wavecheck::trace
