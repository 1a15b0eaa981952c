// Allocating, registering and freeing.
#include <bit>

#include "model/hip/call.hpp"

namespace wavecheck::hip {

struct ChannelFormat {
  int x, y, z, w, kind;
};

namespace {

using enum runtime::MemoryKind;

constexpr size_t kPitchAlignment = 256;

Error allocate(const char* name, Address* result, runtime::MemoryKind kind, size_t bytes,
               u32 flags = 0, bool valid = true) {
  return call(name, [&](ProcessState& hip) {
    at(result) = 0;
    probe(bytes != 0 || kind != managed, Answer::no_bytes);
    require(valid, "the flags are not valid, or do not go with the size");
    hip.streams.require_no_capture();
    *result = hip.new_buffer(kind, bytes, flags);
  });
}

Error allocate_pinned(const char* name, Address* result, size_t bytes, u32 flags) {
  constexpr u32 kCoherentAndNot = 0xc000'0000;
  return allocate(name, result, pinned, bytes, flags, (flags & kCoherentAndNot) != kCoherentAndNot);
}

PitchedPointer new_pitched_buffer(ProcessState& hip, const Extent& extent) {
  const size_t pitch = (extent.width + kPitchAlignment - 1) / kPitchAlignment * kPitchAlignment;
  size_t bytes = 0;
  require(pitch >= extent.width, "the width overflows");
  hip.streams.require_no_capture();
  const bool overflows = __builtin_mul_overflow(pitch, extent.height, &bytes) ||
                         __builtin_mul_overflow(bytes, extent.depth, &bytes);
  probe(!overflows, Answer::out_of_memory);
  return {hip.new_buffer(device, bytes), pitch, extent.width, extent.height};
}

bool is_registered(const ProcessState& hip, Address address) {
  const auto buffer = hip.buffers.find(address);
  return buffer != hip.buffers.end() && buffer->second.kind == registered;
}

void release(ProcessState& hip, Address address) {
  hip.forget_buffer(address);
  hip.device().discard(address);
}

// As on ROCm, hipFree and hipHostFree each take the other's memory too.
Error free_buffer(const char* name, Address address) {
  return release_call(name, address, [&](ProcessState& hip) {
    if (address == 0) return;
    hip.synchronize_device_of(address);
    if (hip.graphs.take_allocated(address) != nullptr) return;
    hip.require_allocated(address);
    release(hip, address);
  });
}

}  // namespace

WAVECHECK_HIP_API Error hipMalloc(Address* result, size_t bytes) {
  return allocate(__func__, result, device, bytes);
}

WAVECHECK_HIP_API Error hipExtMallocWithFlags(Address* result, size_t bytes, u32 flags) {
  // A signal is a word that streams wait for, and the host can write it too.
  constexpr u32 kSignal = 2, kLastFlag = 4;
  if (flags == kSignal) return allocate(__func__, result, pinned, bytes, flags, bytes == 8);
  return allocate(__func__, result, device, bytes, flags, flags <= kLastFlag);
}

WAVECHECK_HIP_API Error hipMallocManaged(Address* result, size_t bytes, u32 flags) {
  constexpr u32 kAttachGlobal = 1, kAttachHost = 2;
  const bool valid = flags == kAttachGlobal || flags == kAttachHost;
  return allocate(__func__, result, managed, bytes, flags, valid);
}

WAVECHECK_HIP_API Error hipHostMalloc(Address* result, size_t bytes, u32 flags) {
  return allocate_pinned(__func__, result, bytes, flags);
}

WAVECHECK_HIP_API Error hipHostAlloc(Address* result, size_t bytes, u32 flags) {
  return allocate_pinned(__func__, result, bytes, flags);
}

WAVECHECK_HIP_API Error hipExtHostAlloc(Address* result, size_t bytes, u32 flags) {
  return allocate_pinned(__func__, result, bytes, flags);
}

WAVECHECK_HIP_API Error hipMallocHost(Address* result, size_t bytes) {
  return allocate(__func__, result, pinned, bytes);
}

WAVECHECK_HIP_API Error hipMemAllocHost(Address* result, size_t bytes) {
  return allocate(__func__, result, pinned, bytes);
}

WAVECHECK_HIP_API Error hipMallocPitch(Address* result, size_t* pitch, size_t width,
                                       size_t height) {
  return call(__func__, [&](ProcessState& hip) {
    require_pointers(result, pitch);
    const PitchedPointer buffer = new_pitched_buffer(hip, {width, height, 1});
    *result = buffer.start;
    *pitch = buffer.pitch;
  });
}

WAVECHECK_HIP_API Error hipMemAllocPitch(Address* result, size_t* pitch, size_t width,
                                         size_t height, u32 element_bytes) {
  if (width == 0 || height == 0 ||
      (element_bytes != 4 && element_bytes != 8 && element_bytes != 16))
    return refuse(__func__, "the extent is empty, or an element has not 4, 8 or 16 bytes");
  return call_as(__func__, hipMallocPitch, result, pitch, width, height);
}

WAVECHECK_HIP_API Error hipMalloc3D(PitchedPointer* result, Extent extent) {
  return call(__func__, [&](ProcessState& hip) {
    require_pointers(result);
    *result = new_pitched_buffer(hip, extent);
  });
}

WAVECHECK_HIP_API Error hipFree(Address address) { return free_buffer(__func__, address); }
WAVECHECK_HIP_API Error hipHostFree(Address address) { return free_buffer(__func__, address); }
WAVECHECK_HIP_API Error hipFreeHost(Address address) { return free_buffer(__func__, address); }

WAVECHECK_HIP_API Error hipHostRegister(void* start, size_t bytes, u32 flags) {
  return call(__func__, [&](ProcessState& hip) {
    // The flag for read-only memory, which ROCm ignores, is also the one for coarse-grained memory.
    constexpr u32 kKnownFlags = 0x8000'000f;
    require((flags & ~kKnownFlags) == 0, "the flags are not valid");
    hip.streams.require_no_capture();
    const auto address = std::bit_cast<Address>(start);
    const auto attempt = hip.void_registrations.insert(address);
    probe(bytes != 0, Answer::no_bytes);
    require_pointers(start);
    // Before HIP 7 a registration replaces one at the same address, which programs leave behind.
    const bool replaces = abi_major() < 7 && is_registered(hip, address);
    if (replaces) release(hip, address);
    hip.device().register_host_memory(start, bytes, hip.next_buffer_name());
    hip.buffers[address] = {
        .kind = registered, .flags = flags, .id = hip.count_buffer(), .device = hip.call.device};
    if (!replaces) hip.void_registrations.erase(attempt);
  });
}

WAVECHECK_HIP_API Error hipHostUnregister(Address start) {
  return release_call(__func__, start, [&](ProcessState& hip) {
    require(start != 0, "the pointer is null");
    hip.streams.require_no_capture();
    hip.queue.wait_for_all();
    if (!is_registered(hip, start)) {
      probe(hip.void_registrations.extract(start).empty(), Answer::registration_refused);
      throw Failure{Error::not_registered, "no registered range starts at this pointer"};
    }
    release(hip, start);
  });
}

WAVECHECK_HIP_API Error hipMemGetInfo(size_t* free_bytes, size_t* total_bytes) {
  return call(__func__, [&](ProcessState& hip) {
    store_if_wanted(free_bytes, hip.device().free_bytes());
    store_if_wanted(total_bytes, hip.device().target().memory_bytes);
  });
}

// Programs that declare a texture call this as they start, even if they never use it.
WAVECHECK_HIP_API ChannelFormat hipCreateChannelDesc(int x, int y, int z, int w, int kind) {
  return {x, y, z, w, kind};
}

}  // namespace wavecheck::hip
