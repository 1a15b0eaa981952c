#include "crosscheck/card/rerun.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cstring>
#include <stdexcept>
#include <utility>

#include "model/isa/code_object.hpp"
#include "model/isa/source_map.hpp"
#include "model/saved/pointers.hpp"
#include "model/saved/replay.hpp"

namespace wavecheck::card {
namespace {

using saved::Block;
using saved::Buffer;
using saved::Bytes;

constexpr u64 kAlignment = 256;  // of hipMalloc
constexpr int kStackLimit = 0;   // hipLimitStackSize

// From the addresses of one machine to those of the other.
class Relocation {
 public:
  void add(u64 from, u64 size, u64 to) { ranges_[from] = {size, to}; }

  // A pointer may be just past the end of its buffer.
  [[nodiscard]] u64 of(u64 word) const {
    auto range = ranges_.upper_bound(word);
    if (range == ranges_.begin()) return word;
    const u64 offset = word - (--range)->first;
    return offset <= range->second.first ? range->second.second + offset : word;
  }

  void apply(std::span<std::byte> bytes) const {
    saved::for_each_word(bytes, [&](u64 offset, u64 word) {
      word = of(word);
      std::memcpy(&bytes[offset], &word, sizeof word);
    });
  }

 private:
  std::map<u64, std::pair<u64, u64>> ranges_;
};

// Data may look like a pointer: two 32-bit indices side by side often do. So the model runs the
// launch with its buffers moved, and only the arguments adjusted, to see if it needs more.
bool follows_stored_pointers(const saved::Launch& launch) {
  // The model's buffers are 16 GiB apart, so none comes to lie where another was.
  constexpr u64 kShift = (u64{1} << 40) + (u64{8} << 30);
  struct Watcher : wave::Observer {
    struct Strays {};
    void stray_access(const wave::Site&, const wave::StrayAccess& access) override {
      if (access.space == wave::Space::global && original->buffer_at(access.address) != nullptr)
        throw Strays{};
    }
    const saved::Launch* original = nullptr;
  } watcher;
  watcher.original = &launch;

  bool has_candidate = false;
  const auto consider = [&](u64, u64 word) { has_candidate |= launch.buffer_at(word) != nullptr; };
  for (const Buffer& buffer : launch.buffers) {
    for (const auto& [index, block] : buffer.before) {
      saved::for_each_word(block.bytes, consider);
      consider(0, block.word);
    }
  }
  if (!has_candidate) return false;

  saved::Launch moved = launch;
  Relocation shift;
  if (moved.code_address != 0) moved.code_address += kShift;
  for (Buffer& buffer : moved.buffers) {
    shift.add(buffer.address, buffer.size, buffer.address + kShift);
    buffer.address += kShift;
  }
  shift.apply(moved.arguments);
  try {
    return saved::Replay(moved, saved::Replay::watched_by(watcher)).run().has_value();
  } catch (const Watcher::Strays&) {
    return true;
  }
}

class Rerun {
 public:
  Rerun(const Runtime& runtime, saved::Launch& launch) : runtime_(runtime), launch_(launch) {}
  Rerun(const Rerun&) = delete;

  ~Rerun() {
    for (const u64 address : allocated_) runtime_.call("hipFree", address);
    if (module_ != nullptr) runtime_.call("hipModuleUnload", module_);
  }

  void run() {
    const auto [card, target_id] = runtime_.current_card();
    if (!target_id.starts_with(launch_.target))
      throw std::invalid_argument(
          fmt::format("the launch is for {}, and the card is {}", launch_.target, target_id));
    moves_stored_pointers_ = follows_stored_pointers(launch_);
    launch_.card = card.empty() ? target_id : card;
    runtime_.require("hipModuleLoadData", &module_, launch_.code_object.data());
    place_buffers();
    for (const Buffer& buffer : launch_.buffers) upload(buffer);
    start();
    runtime_.require("hipDeviceSynchronize");
    for (Buffer& buffer : launch_.buffers) download(buffer);
  }

 private:
  void place(const Buffer& buffer, u64 address) {
    to_card_.add(buffer.address, buffer.size, address);
    from_card_.add(address, buffer.size, buffer.address);
  }

  // The runtime lets the host reach a module's memory only variable by variable.
  std::vector<Buffer> variables_in(const Buffer& part) {
    std::vector<Buffer> variables;
    const isa::CodeObject code({launch_.code_object});
    for (const auto& [name, extent] : code.variables()) {
      Buffer variable{isa::demangle(name), part.kind, launch_.code_address + extent.offset,
                      extent.size, part.writable};
      u64 address = 0, size = 0;
      if (extent.size == 0 || name.ends_with(".kd") || !part.holds(variable.address) ||
          !runtime_.answers("hipModuleGetGlobal", &address, &size, module_,
                            std::string(name).c_str()))
        continue;
      for (u64 index = 0; index < saved::blocks_in(variable.size); ++index) {
        Bytes bytes(saved::size_of_block(index, variable.size));
        const u64 offset = variable.address - part.address + index * saved::kBlockBytes;
        overlay(part.before, offset, bytes);
        variable.before[index] = Block::of(bytes);
        overlay(part.after, offset, bytes);
        variable.after[index] = Block::of(bytes);
      }
      place(variable, address);
      variables.push_back(std::move(variable));
    }
    return variables;
  }

  void place_buffers() {
    std::map<u64, Buffer> buffers;
    for (Buffer& buffer : launch_.buffers) {
      if (buffer.kind == memory::MemoryKind::code) {
        for (Buffer& variable : variables_in(buffer))
          buffers[variable.address] = std::move(variable);
        continue;
      }
      if (!buffer.freed) {
        u64 address = 0;
        runtime_.require("hipMalloc", &address, buffer.size + kAlignment);
        allocated_.push_back(address);
        place(buffer, address + buffer.address % kAlignment);
      }
      buffers[buffer.address] = std::move(buffer);
    }
    launch_.buffers.clear();
    for (auto& [address, buffer] : buffers) launch_.buffers.push_back(std::move(buffer));
  }

  [[nodiscard]] u64 on_card(const Buffer& buffer, u64 index) const {
    return to_card_.of(buffer.address) + index * saved::kBlockBytes;
  }

  void upload(const Buffer& buffer) const {
    for (const auto& [index, block] : buffer.before) {
      Bytes bytes(saved::size_of_block(index, buffer.size));
      block.copy_to(bytes);
      if (moves_stored_pointers_) to_card_.apply(bytes);
      runtime_.write(on_card(buffer, index), bytes);
    }
  }

  void download(Buffer& buffer) const {
    const saved::SparseBytes of_model = std::exchange(buffer.after, {});
    for (const auto& [index, block] : buffer.before) {
      Bytes bytes(saved::size_of_block(index, buffer.size)), expected = bytes;
      runtime_.read(on_card(buffer, index), bytes);
      block.copy_to(expected);
      overlay(of_model, index * saved::kBlockBytes, expected);
      // A word is taken for a pointer only if the model has that pointer there.
      saved::for_each_word(bytes, [&](u64 offset, u64 word) {
        const u64 pointer = from_card_.of(word);
        if (pointer != word && std::memcmp(&pointer, &expected[offset], sizeof pointer) == 0)
          std::memcpy(&bytes[offset], &pointer, sizeof pointer);
      });
      if (Block now = Block::of(bytes); now != block) buffer.after.emplace(index, std::move(now));
    }
  }

  void start() const {
    void* function = nullptr;
    runtime_.require("hipModuleGetFunction", &function, module_, launch_.kernel.c_str());
    runtime_.answers("hipDeviceSetLimit", kStackLimit, std::size_t{launch_.stack_limit});
    Bytes bytes = launch_.arguments;
    const isa::KernelInfo kernel = launch_.kernel_info();
    bytes.resize(kernel.explicit_bytes());
    to_card_.apply(bytes);
    std::vector<void*> pointers;
    pointers.reserve(kernel.arguments.size());
    for (const isa::Argument& argument : kernel.arguments)
      pointers.push_back(bytes.data() + argument.offset);

    const runtime::LaunchShape& shape = launch_.shape;
    if (shape.cluster.volume() > 1)
      throw std::invalid_argument("a launch with clusters cannot be taken to a card");
    const auto launch_by = [&](const char* name, auto lds_bytes, auto... others) {
      runtime_.require(name, function, shape.grid.x, shape.grid.y, shape.grid.z, shape.workgroup.x,
                       shape.workgroup.y, shape.workgroup.z, lds_bytes, nullptr, pointers.data(),
                       others...);
    };
    if (shape.cooperative)
      launch_by("hipModuleLaunchCooperativeKernel", shape.dynamic_lds_bytes);
    else if (shape.grid_unit == runtime::LaunchShape::Unit::workgroups)
      launch_by("hipModuleLaunchKernel", shape.dynamic_lds_bytes, nullptr);
    else
      launch_by("hipExtModuleLaunchKernel", std::size_t{shape.dynamic_lds_bytes}, nullptr, nullptr,
                nullptr, 0U);
  }

  const Runtime& runtime_;
  saved::Launch& launch_;
  void* module_ = nullptr;
  std::vector<u64> allocated_;
  Relocation to_card_, from_card_;
  bool moves_stored_pointers_ = false;
};

}  // namespace

saved::Launch rerun(const Runtime& runtime, saved::Launch launch) {
  Rerun(runtime, launch).run();
  return launch;
}

}  // namespace wavecheck::card
