// Allocating, registering and freeing.
#include <bit>

#include "model/hip/call.hpp"

namespace wavecheck::hip {
namespace {

using enum runtime::MemoryKind;

constexpr size_t kPitchAlignment = 256;

Address new_buffer(Context& hip, runtime::MemoryKind kind, size_t bytes, u32 flags = 0) {
  if (bytes == 0) return 0;
  const Address address = hip.device().allocate(kind, bytes, hip.next_buffer_name());
  hip.add_buffer(address, kind, flags);
  return address;
}

Error allocate(const char* name, Address* result, runtime::MemoryKind kind, size_t bytes,
               u32 flags = 0, StreamHandle stream = {}) {
  return call(name, [&](Context& hip) {
    at(result) = 0;
    hip.stream(stream);
    *result = new_buffer(hip, kind, bytes, flags);
  });
}

PitchedPointer new_pitched_buffer(Context& hip, const Extent& extent) {
  const size_t pitch = (extent.width + kPitchAlignment - 1) / kPitchAlignment * kPitchAlignment;
  size_t bytes = 0;
  const bool overflows = pitch < extent.width ||
                         __builtin_mul_overflow(pitch, extent.height, &bytes) ||
                         __builtin_mul_overflow(bytes, extent.depth, &bytes);
  require(!overflows, Error::out_of_memory);
  return {new_buffer(hip, device, bytes), pitch, extent.width, extent.height};
}

const Buffer* buffer_at(const Context& hip, Address address) {
  const auto entry = hip.buffers.find(address);
  return entry != hip.buffers.end() ? &entry->second : nullptr;
}

void release(Context& hip, Address address, StreamHandle stream = {}) {
  runtime::Device& owner = hip.device_on(stream);
  if (!hip.is_asynchronous_call()) owner.streams().host_waits_for_all();
  owner.free(address);
  hip.buffers.erase(address);
}

// As on ROCm, hipFree and hipHostFree each take the other's memory too.
Error free_buffer(const char* name, Address address, StreamHandle stream = {}) {
  return call(name, [&](Context& hip) {
    if (address == 0) return;
    const Buffer* buffer = buffer_at(hip, address);
    if (buffer == nullptr || buffer->kind == registered) {
      throw Failure{Error::invalid_value,
                    "the pointer has been freed already, or is not one that HIP allocated"};
    }
    release(hip, address, stream);
  });
}

// Advice and prefetching change only speed on a GPU, so checking the range is all there is to do.
Error take_hint(const char* name, Address start, size_t bytes, int ordinal,
                StreamHandle stream = {}) {
  return call(name, [&](Context& hip) {
    constexpr int kHost = -1;
    const runtime::Allocation* allocation = hip.device_on(stream).find(start);
    require(allocation != nullptr && bytes != 0 && allocation->holds(start, bytes));
    if (ordinal != kHost) require_device(ordinal);
  });
}

}  // namespace

WAVECHECK_HIP_API Error hipMalloc(Address* result, size_t bytes) {
  return allocate(__func__, result, device, bytes);
}

WAVECHECK_HIP_API Error hipExtMallocWithFlags(Address* result, size_t bytes, u32 flags) {
  return allocate(__func__, result, device, bytes, flags);
}

WAVECHECK_HIP_API Error hipMallocAsync(Address* result, size_t bytes, StreamHandle stream) {
  return allocate(__func__, result, device, bytes, 0, stream);
}

WAVECHECK_HIP_API Error hipMallocManaged(Address* result, size_t bytes, u32 flags) {
  constexpr u32 kAttachGlobal = 1, kAttachHost = 2;
  const bool valid = flags == kAttachGlobal || flags == kAttachHost;
  return allocate(__func__, valid ? result : nullptr, managed, bytes, flags);
}

WAVECHECK_HIP_API Error hipHostMalloc(Address* result, size_t bytes, u32 flags) {
  return allocate(__func__, result, pinned, bytes, flags);
}

WAVECHECK_HIP_API Error hipHostAlloc(Address* result, size_t bytes, u32 flags) {
  return allocate(__func__, result, pinned, bytes, flags);
}

WAVECHECK_HIP_API Error hipExtHostAlloc(Address* result, size_t bytes, u32 flags) {
  return allocate(__func__, result, pinned, bytes, flags);
}

WAVECHECK_HIP_API Error hipMallocHost(Address* result, size_t bytes) {
  return allocate(__func__, result, pinned, bytes);
}

WAVECHECK_HIP_API Error hipMemAllocHost(Address* result, size_t bytes) {
  return allocate(__func__, result, pinned, bytes);
}

WAVECHECK_HIP_API Error hipMallocPitch(Address* result, size_t* pitch, size_t width,
                                       size_t height) {
  return call(__func__, [&](Context& hip) {
    require(result != nullptr && pitch != nullptr);
    const PitchedPointer buffer = new_pitched_buffer(hip, {width, height, 1});
    *result = buffer.start;
    *pitch = buffer.pitch;
  });
}

WAVECHECK_HIP_API Error hipMemAllocPitch(Address* result, size_t* pitch, size_t width,
                                         size_t height, u32 /*element_bytes*/) {
  return hipMallocPitch(result, pitch, width, height);
}

WAVECHECK_HIP_API Error hipMalloc3D(PitchedPointer* result, Extent extent) {
  return call(__func__, [&](Context& hip) {
    require(result != nullptr);
    *result = new_pitched_buffer(hip, extent);
  });
}

WAVECHECK_HIP_API Error hipFree(Address address) { return free_buffer(__func__, address); }
WAVECHECK_HIP_API Error hipHostFree(Address address) { return free_buffer(__func__, address); }
WAVECHECK_HIP_API Error hipFreeHost(Address address) { return free_buffer(__func__, address); }

WAVECHECK_HIP_API Error hipFreeAsync(Address address, StreamHandle stream) {
  return free_buffer(__func__, address, stream);
}

WAVECHECK_HIP_API Error hipHostRegister(void* start, size_t bytes, u32 flags) {
  return call(__func__, [&](Context& hip) {
    require(start != nullptr && bytes != 0);
    constexpr u32 kReadOnly = 8;
    hip.device().register_host_memory(start, bytes, hip.next_buffer_name(),
                                      (flags & kReadOnly) == 0);
    hip.add_buffer(std::bit_cast<Address>(start), registered, flags);
  });
}

WAVECHECK_HIP_API Error hipHostUnregister(Address start) {
  return call(__func__, [&](Context& hip) {
    require(start != 0);
    const Buffer* buffer = buffer_at(hip, start);
    require(buffer != nullptr && buffer->kind == registered, Error::not_registered);
    release(hip, start);
  });
}

WAVECHECK_HIP_API Error hipMemGetInfo(size_t* free_bytes, size_t* total_bytes) {
  return call(__func__, [&](Context& hip) {
    store_if_wanted(free_bytes, hip.device().free_bytes());
    store_if_wanted(total_bytes, hip.device().target().memory_bytes);
  });
}

WAVECHECK_HIP_API Error hipMemPrefetchAsync(Address start, size_t bytes, int ordinal,
                                            StreamHandle stream) {
  return take_hint(__func__, start, bytes, ordinal, stream);
}

WAVECHECK_HIP_API Error hipMemAdvise(Address start, size_t bytes, int /*advice*/, int ordinal) {
  return take_hint(__func__, start, bytes, ordinal);
}

WAVECHECK_HIP_API Error hipStreamAttachMemAsync(StreamHandle stream, Address start, size_t bytes,
                                                u32 /*flags*/) {
  return take_hint(__func__, start, bytes != 0 ? bytes : 1, 0, stream);  // 0 means all of it
}

}  // namespace wavecheck::hip
