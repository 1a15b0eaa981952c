#include "model/runtime/dispatch/dispatcher.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <cstring>

#include "model/wave/state/registers.hpp"

namespace wavecheck::runtime {
namespace {

using memory::MemoryKind;

// Compilers widen and merge the scalar loads of the last arguments, up to 16 dwords.
constexpr u64 kArgumentPadding = 64;
constexpr u64 kUsualArgumentBytes = 8192;
constexpr u16 kGridDimensions = 3;

// hsa_kernel_dispatch_packet_t
struct DispatchPacket {
  u16 header = 2;  // the type of a kernel dispatch
  u16 dimensions = kGridDimensions;
  std::array<u16, 4> workgroup_size{};
  Dim3 work_items;
  u32 scratch_bytes = 0;
  u32 lds_bytes = 0;
  u64 descriptor_address = 0;
  u64 kernarg_address = 0;
  u64 reserved = 0;
  u64 completion_signal = 0;
};
static_assert(sizeof(DispatchPacket) == 64);

// amd_queue_t, of which kernels read the apertures.
struct HsaQueue {
  std::array<u32, 16> before{};
  u32 shared_aperture = wave::kLdsAperture;
  u32 private_aperture = wave::kScratchAperture;
  std::array<u32, 46> after{};
};
static_assert(sizeof(HsaQueue) == 256);

const memory::Allocation& allocate_arguments(memory::AddressSpace& memory, u64 bytes) {
  return memory.allocate(MemoryKind::runtime, bytes, "the kernel's arguments", false);
}

u64 new_grid_state(const memory::Allocation& place, const CheckedShape& shape) {
  const GridState state{.work_items = shape.work_items.volume(),
                        .workgroups = shape.work_items.volume() / shape.workgroup.volume()};
  std::memcpy(place.data, &state, sizeof state);
  return place.address;
}

void write_packet(const Dispatcher::Seat& seat, const Kernel& kernel, const CheckedShape& shape) {
  const DispatchPacket packet{
      .workgroup_size = {static_cast<u16>(shape.workgroup.x), static_cast<u16>(shape.workgroup.y),
                         static_cast<u16>(shape.workgroup.z)},
      .work_items = shape.work_items,
      .scratch_bytes = shape.scratch_bytes,
      .lds_bytes = shape.lds_bytes,
      .descriptor_address = kernel.descriptor_address,
      .kernarg_address = seat.arguments->address};
  std::memcpy(seat.packet.data, &packet, sizeof packet);
}

}  // namespace

// Unoptimised kernels ask for every hidden argument, so asking for a service that is not modelled
// proves nothing. They get an empty allocation, and the launch stops if they touch it.
class Dispatcher::Decoys : public wave::Observer {
 public:
  Decoys(memory::AddressSpace& memory, const std::deque<Seat>& seats)
      : printf_buffer(memory.allocate(MemoryKind::runtime, 0,
                                      "buffered printf (build with -mprintf-kind=hostcall)")),
        seats_(seats),
        memory_(memory) {}

  void stray_access(const wave::Site& site, const wave::StrayAccess& access) override {
    constexpr u64 kReach = 16 << 20;
    if (access.space != wave::Space::global || memory_.find(access.address) != nullptr) return;
    const auto stop_if_near = [&](const memory::Allocation& decoy) {
      if (access.address - decoy.address < kReach)
        throw wave::WaveStopped(wave::WaveStopped::Cause::unsupported, decoy.name, site.wave,
                                site.path());
    };
    stop_if_near(printf_buffer);
    // A device library with another layout reaches past it.
    for (const Seat& seat : seats_) stop_if_near(seat.grid_state);
  }

  const memory::Allocation& printf_buffer;

 private:
  const std::deque<Seat>& seats_;
  const memory::AddressSpace& memory_;
};

Dispatcher::Dispatcher(const Target& target, memory::AddressSpace& memory,
                       wave::Engine::Options options,
                       std::span<const std::unique_ptr<wave::Observer>> checkers,
                       std::span<wave::Observer* const> others, Hostcall::Print print)
    : target_(target),
      memory_(memory),
      queue_(memory.allocate(MemoryKind::runtime, sizeof(HsaQueue), "the queue", false)),
      free_seats_{&add_seat()},
      memory_service_(memory, target.memory_bytes),
      hostcall_(memory, memory_service_, std::move(print)),
      decoys_(std::make_unique<Decoys>(memory, seats_)),
      observers_{decoys_.get(), &grid_barrier_},
      engine_(target, memory, options) {
  const HsaQueue queue;
  std::memcpy(queue_.data, &queue, sizeof queue);
  for (const auto& checker : checkers) observers_.push_back(checker.get());
  observers_.insert(observers_.end(), others.begin(), others.end());
}

Dispatcher::~Dispatcher() = default;

Dispatcher::Seat& Dispatcher::add_seat() {
  seats_.push_back(
      {memory_.allocate(MemoryKind::runtime, sizeof(DispatchPacket), "the dispatch packet", false),
       memory_.allocate(MemoryKind::grid_barrier, sizeof(GridState),
                        "this device library's layout of the grid barrier"),
       &allocate_arguments(memory_, kUsualArgumentBytes)});
  return seats_.back();
}

Dispatcher::Seat& Dispatcher::take_seat() {
  if (free_seats_.empty()) return add_seat();
  Seat& seat = *free_seats_.back();
  free_seats_.pop_back();
  return seat;
}

void Dispatcher::give_back(Seat& seat) { free_seats_.push_back(&seat); }

u64 Dispatcher::hidden_value(Hidden which, const Seat& seat, const Kernel& kernel,
                             const CheckedShape& shape) {
  const Dim3 items = shape.work_items;
  const Dim3 group = shape.workgroup;
  switch (which) {
    case Hidden::block_count_x: return items.x / group.x;  // of whole workgroups
    case Hidden::block_count_y: return items.y / group.y;
    case Hidden::block_count_z: return items.z / group.z;
    case Hidden::group_size_x: return group.x;
    case Hidden::group_size_y: return group.y;
    case Hidden::group_size_z: return group.z;
    case Hidden::remainder_x: return items.x % group.x;
    case Hidden::remainder_y: return items.y % group.y;
    case Hidden::remainder_z: return items.z % group.z;
    case Hidden::grid_dims: return kGridDimensions;
    case Hidden::dynamic_lds_size: return shape.lds_bytes - kernel.descriptor.lds_bytes;
    case Hidden::shared_base: return wave::kLdsAperture;
    case Hidden::private_base: return wave::kScratchAperture;
    case Hidden::queue_ptr: return queue_.address;
    case Hidden::hostcall_buffer: return hostcall_.address();
    case Hidden::printf_buffer: return decoys_->printf_buffer.address;
    case Hidden::heap: return memory_service_.library_state();
    case Hidden::grid_state: return shape.cooperative ? new_grid_state(seat.grid_state, shape) : 0;
  }
  throw std::logic_error("a hidden argument has no value");
}

void Dispatcher::abandon_launch() {
  // The waves of a suspended launch may hold packets too.
  if (free_seats_.size() + 1 == seats_.size()) hostcall_.reset();
  memory_service_.end_launch();
}

void Dispatcher::select(const Kernel& kernel, const CheckedShape& shape) {
  grid_barrier_.is_cooperative = shape.cooperative;
  grid_barrier_.asks_for_grid_state =
      std::ranges::count(kernel.hidden_slots, Hidden::grid_state, &HiddenSlot::value) != 0;
}

wave::PreparedLaunch Dispatcher::prepare(Seat& seat, const Kernel& kernel,
                                         const CheckedShape& shape,
                                         std::span<const std::byte> arguments) {
  const u64 bytes = kernel.info.kernarg_bytes + kArgumentPadding;
  if (bytes > seat.arguments->size) {
    const u64 old = seat.arguments->address;
    seat.arguments = &allocate_arguments(memory_, std::bit_ceil(bytes));
    memory_.free(old);
  }
  std::memset(seat.arguments->data, 0, bytes);
  std::ranges::copy(arguments, seat.arguments->data);
  for (const HiddenSlot& slot : kernel.hidden_slots) {
    const u64 value = hidden_value(slot.value, seat, kernel, shape);
    std::memcpy(seat.arguments->data + slot.offset, &value, slot.size);
  }
  write_packet(seat, kernel, shape);

  const u32 resident =
      resident_workgroups(target_, kernel, static_cast<u32>(shape.workgroup.volume()),
                          shape.lds_bytes - kernel.descriptor.lds_bytes);
  return {.program = kernel.program,
          .descriptor = kernel.descriptor,
          .entry = kernel.descriptor_address + static_cast<u64>(kernel.descriptor.entry_offset),
          .work_items = shape.work_items,
          .workgroup_size = shape.workgroup,
          .cluster_size = shape.cluster,
          .lds_bytes = shape.lds_bytes,
          .scratch_bytes = shape.scratch_bytes,
          .kernarg_address = seat.arguments->address,
          .dispatch_packet_address = seat.packet.address,
          .queue_address = queue_.address,
          .dispatch_id = launches_++,
          .resident_workgroups = resident,
          .register_ecc = kernel.register_ecc,
          .serve_host = [this] { hostcall_.serve(); },
          .heap_requests = &hostcall_,
          .observers = observers_,
          .time_is_up = &time_is_up,
          .must_pause = &must_pause};
}

}  // namespace wavecheck::runtime
