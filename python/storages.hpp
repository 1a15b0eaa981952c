// The storages of PyTorch's "cuda" tensors, which the device has at their own addresses, and what
// PyTorch's operators do to their definedness. See wavecheck/_model/memory.py.
#pragma once

#include <optional>

#include "model/runtime/device.hpp"
#include "python/message.hpp"

namespace wavecheck::python {

// What makes a finding once it reaches the host: a value that was computed from an undefined one,
// a part of a kernel's output that nothing wrote, and a NaN or an infinity that a kernel made.
enum class Suspect : u8 { garbage, unwritten, invalid };
NLOHMANN_JSON_SERIALIZE_ENUM(Suspect, {{Suspect::garbage, "garbage"},
                                       {Suspect::unwritten, "unwritten"},
                                       {Suspect::invalid, "invalid"}})

class Storages {
 public:
  struct Run {
    u64 address;
    u64 bytes;
  };

  explicit Storages(runtime::Device& device) : device_(device) {}

  // Takes the storages that were freed, made and written since the last request.
  void apply(const Json& changes);
  // For the next device: [offset, bytes, whether that is garbage] for each undefined run.
  [[nodiscard]] Json undefined_runs(u64 address) const;
  void make_undefined(const TensorView& view) const;

  // The kinds that a storage holds.
  [[nodiscard]] std::vector<Suspect> suspects_in(u64 address) const;
  // A mask has a byte for each element of a view, in order.
  // Sets the mask at each suspect of this kind, and gives the first run of them.
  [[nodiscard]] std::optional<Run> find(Suspect kind, const TensorView& view,
                                        std::byte* mask) const;
  [[nodiscard]] memory::Origin origin_of_garbage(Run run) const;
  void spread_garbage(const TensorView& view, const std::byte* mask, memory::Origin origin) const;

 private:
  // Null unless definedness is tracked.
  [[nodiscard]] const memory::Allocation* shadowed(const TensorView& view) const;

  runtime::Device& device_;
};

}  // namespace wavecheck::python
