// Allocating and freeing in a stream's order, and the pools that keep the books of it.
#include "model/hip/call.hpp"
#include "model/runtime/system.hpp"

namespace wavecheck::hip {

enum class PoolAttribute : int {
  first_reuse_policy = 1,
  release_threshold = 4,
  reserved,
  most_reserved,
  used,
  most_used,
};

struct AccessRequest {
  Location location;
  int access;
};

namespace {

constexpr int kNoAccess = 0, kReadAndWrite = 3;

PoolHandle current_pool(ProcessState& hip) {
  const PoolHandle chosen = hip.preferences().pool;
  return hip.pools.contains(chosen) ? chosen : default_pool_of(hip.call.device);
}

void share_as_pool_does(ProcessState& hip, const Pool& pool, Address address) {
  hip.device().system().memory.set_access(address, pool.device, pool.shared_with);
}

Address allocate(ProcessState& hip, size_t bytes, PoolHandle handle, StreamHandle stream) {
  Pool& pool = hip.pool(handle);
  hip.streams.require_alive(stream, Error::invalid_handle);
  if (bytes == 0) return 0;
  if (hip.streams[stream].is_captured()) {
    const GraphMemory memory = hip.graphs.new_memory(pool.device, bytes);
    share_as_pool_does(hip, pool, *memory);
    hip.streams.capture(stream, {.type = NodeType::allocate, .memory = memory});
    return *memory;
  }
  probe(pool.largest_size == 0 || bytes <= pool.largest_size - pool.used, Answer::out_of_memory);
  const Timeline timeline = hip.streams.uncaptured(stream);
  hip.call.device = pool.device;
  const Address address = hip.new_buffer(runtime::MemoryKind::device, bytes);
  share_as_pool_does(hip, pool, address);
  hip.queue.submit(timeline, Acquire{address});
  hip.buffers.at(address).pool = handle;
  pool.take(bytes);
  return address;
}

// Null if the attribute is another.
int* reuse_policy(Pool& pool, PoolAttribute attribute) {
  const size_t index = static_cast<size_t>(attribute) - 1;
  return index < pool.reuse_policies.size() ? &pool.reuse_policies[index] : nullptr;
}

u64& count_of(Pool& pool, PoolAttribute attribute) {
  switch (attribute) {
    case PoolAttribute::release_threshold: return pool.release_threshold;
    case PoolAttribute::reserved: return pool.reserved;
    case PoolAttribute::most_reserved: return pool.most_reserved;
    case PoolAttribute::used: return pool.used;
    case PoolAttribute::most_used: return pool.most_used;
    default: throw failure_of(Answer::no_such_feature);
  }
}

}  // namespace

WAVECHECK_HIP_API Error hipMallocAsync(Address* result, size_t bytes, StreamHandle stream) {
  return call(__func__, [&](ProcessState& hip) {
    at(result) = 0;
    hip.streams.require_alive(stream, Error::invalid_handle);
    hip.use_device_of(stream);
    *result = allocate(hip, bytes, current_pool(hip), stream);
  });
}

WAVECHECK_HIP_API Error hipMallocFromPoolAsync(Address* result, size_t bytes, PoolHandle pool,
                                               StreamHandle stream) {
  return call(__func__, [&](ProcessState& hip) {
    at(result) = 0;
    *result = allocate(hip, bytes, pool, stream);
  });
}

WAVECHECK_HIP_API Error hipFreeAsync(Address address, StreamHandle stream) {
  return release_call(__func__, address, [&](ProcessState& hip) {
    if (address == 0) return probe(abi_major() >= 7, Answer::no_bytes);
    hip.streams.require_alive(stream, Error::invalid_handle);
    if (hip.streams[stream].is_captured()) {
      // Unlike CUDA, ROCm takes a buffer from before the capture too.
      const GraphMemory memory = hip.buffers.contains(address) ? std::make_shared<Address>(address)
                                                               : hip.graphs.memory_at(address);
      return hip.streams.capture(stream, {.type = NodeType::free, .memory = memory});
    }
    const Timeline timeline = hip.streams.uncaptured(stream);
    if (GraphMemory memory = hip.graphs.take_allocated(address)) {
      hip.queue.submit(timeline, Release{address, true});
      hip.queue.submit(timeline, Marker{std::move(memory)});
      return;
    }
    // For memory that is of no pool, this is hipFree.
    if (const auto buffer = hip.buffers.find(address);
        buffer != hip.buffers.end() && buffer->second.pool == PoolHandle::none)
      hip.queue.wait_for_device(buffer->second.device);
    hip.require_allocated(address);
    hip.forget_buffer(address);
    hip.queue.submit(timeline, Release{address});
  });
}

WAVECHECK_HIP_API Error hipDeviceGetDefaultMemPool(PoolHandle* pool, int ordinal) {
  return call(__func__, [&](ProcessState&) {
    require_pointers(pool);
    *pool = default_pool_of(probe_device(ordinal));
  });
}

WAVECHECK_HIP_API Error hipDeviceGetMemPool(PoolHandle* pool, int ordinal) {
  return call(__func__, [&](ProcessState& hip) {
    require(is_device(ordinal), "there is no device with that number");
    hip.call.device = static_cast<u32>(ordinal);
    at(pool) = current_pool(hip);
  });
}

WAVECHECK_HIP_API Error hipDeviceSetMemPool(int ordinal, PoolHandle pool) {
  return call(__func__, [&](ProcessState& hip) {
    require(is_device(ordinal), "there is no device with that number");
    hip.call.device = static_cast<u32>(ordinal);
    require(hip.pool(pool).device == hip.call.device, Error::invalid_device,
            "the pool is another device's");
    hip.preferences().pool = pool;
  });
}

WAVECHECK_HIP_API Error hipMemPoolCreate(PoolHandle* pool, const PoolProperties* properties) {
  return call(__func__, [&](ProcessState& hip) {
    require(at(properties).is_valid(), "the pool's type or location is not valid");
    at(pool) = PoolHandle{hip.new_handle()};
    hip.pools[*pool] = {static_cast<u32>(properties->location.id), properties->largest_size};
  });
}

// Its buffers live on until they are freed.
WAVECHECK_HIP_API Error hipMemPoolDestroy(PoolHandle pool) {
  return release_call(__func__, pool, [&](ProcessState& hip) {
    require(pool != default_pool_of(hip.pool(pool).device), "the default pool cannot be destroyed");
    hip.pools.erase(pool);
  });
}

WAVECHECK_HIP_API Error hipMemPoolTrimTo(PoolHandle pool, size_t bytes) {
  return call(__func__, [&](ProcessState& hip) { hip.pool(pool).trim_to(bytes); });
}

WAVECHECK_HIP_API Error hipMemPoolGetAttribute(PoolHandle handle, PoolAttribute attribute,
                                               void* value) {
  return call(__func__, [&](ProcessState& hip) {
    Pool& pool = hip.pool(handle);
    if (const int* policy = reuse_policy(pool, attribute)) {
      at(static_cast<int*>(value)) = *policy;
    } else {
      at(static_cast<u64*>(value)) = count_of(pool, attribute);
    }
  });
}

WAVECHECK_HIP_API Error hipMemPoolSetAttribute(PoolHandle handle, PoolAttribute attribute,
                                               const void* value) {
  return call(__func__, [&](ProcessState& hip) {
    using enum PoolAttribute;
    Pool& pool = hip.pool(handle);
    if (int* policy = reuse_policy(pool, attribute)) {
      *policy = at(static_cast<const int*>(value));
      return;
    }
    // The high-water marks can only be reset.
    const u64 count = at(static_cast<const u64*>(value));
    require(attribute == release_threshold ||
                (count == 0 && (attribute == most_reserved || attribute == most_used)),
            "the attribute cannot be set to this value");
    count_of(pool, attribute) = count;
  });
}

// As on ROCm, access cannot be taken away.
WAVECHECK_HIP_API Error hipMemPoolSetAccess(PoolHandle handle, const AccessRequest* requests,
                                            size_t count) {
  return call(__func__, [&](ProcessState& hip) {
    Pool& pool = hip.pool(handle);
    require_pointers(requests);
    require(count <= device_count(), Error::invalid_device,
            "the list has more devices than there are");
    for (const auto& [location, access] : std::span(requests, count)) {
      require(location.type == Location::Type::device, "the location is no device");
      const u32 device = require_device(location.id);
      require(access != kNoAccess, Error::invalid_device, "a device cannot lose its access");
      require(access > kNoAccess && access <= kReadAndWrite, "the access is unknown");
      pool.shared_with |= u64{1} << device;
    }
    for (const auto& [address, buffer] : hip.buffers)
      if (buffer.pool == handle) share_as_pool_does(hip, pool, address);
  });
}

WAVECHECK_HIP_API Error hipMemPoolGetAccess(int* access, PoolHandle handle,
                                            const Location* location) {
  return call(__func__, [&](ProcessState& hip) {
    const Pool& pool = hip.pool(handle);
    require(at(location).type == Location::Type::device && is_device(location->id),
            "the location is no device");
    const u64 devices = pool.shared_with | u64{1} << pool.device;
    at(access) = (devices >> location->id & 1) != 0 ? kReadAndWrite : kNoAccess;
  });
}

}  // namespace wavecheck::hip
