// Allocating and freeing in a stream's order, and the pools that keep the books of it.
#include "model/hip/call.hpp"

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

Pool& pool_of(ProcessState& hip, PoolHandle handle) {
  return entry_of(hip.pools, handle, Error::invalid_value,
                  "the pool has been destroyed, or was never created");
}

Address allocate(ProcessState& hip, size_t bytes, PoolHandle handle, StreamHandle stream) {
  Pool& pool = pool_of(hip, handle);
  hip.streams.require_alive(stream, Error::invalid_handle);
  if (bytes == 0) return 0;
  if (hip.streams[stream].is_captured()) {
    const GraphMemory memory = hip.graphs.new_memory(bytes);
    hip.streams.capture(stream, {.type = NodeType::allocate, .memory = memory});
    return *memory;
  }
  probe(pool.largest_size == 0 || bytes <= pool.largest_size - pool.used, Answer::out_of_memory);
  const Address address = hip.new_buffer(runtime::MemoryKind::device, bytes);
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
    *result = allocate(hip, bytes, hip.current_pool, stream);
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
      return hip.streams.capture(stream,
                                 {.type = NodeType::free, .memory = hip.graphs.memory_at(address)});
    }
    const Timeline timeline = hip.streams.uncaptured(stream);
    if (GraphMemory memory = hip.graphs.take_allocated(address)) {
      hip.queue.submit(timeline, Release{address, true});
      return hip.queue.submit(timeline, Marker{std::move(memory)});
    }
    hip.require_allocated(address);
    hip.forget_buffer(address);
    hip.queue.submit(timeline, Release{address});
  });
}

WAVECHECK_HIP_API Error hipDeviceGetDefaultMemPool(PoolHandle* pool, int ordinal) {
  return call(__func__, [&](ProcessState&) {
    require_pointers(pool);
    probe_device(ordinal);
    *pool = PoolHandle::standard;
  });
}

WAVECHECK_HIP_API Error hipDeviceGetMemPool(PoolHandle* pool, int ordinal) {
  return call(__func__, [&](ProcessState& hip) {
    require(ordinal == 0, "there is no device with that number");
    at(pool) = hip.current_pool;
  });
}

WAVECHECK_HIP_API Error hipDeviceSetMemPool(int ordinal, PoolHandle pool) {
  return call(__func__, [&](ProcessState& hip) {
    require(ordinal == 0, "there is no device with that number");
    pool_of(hip, pool);
    hip.current_pool = pool;
  });
}

WAVECHECK_HIP_API Error hipMemPoolCreate(PoolHandle* pool, const PoolProperties* properties) {
  return call(__func__, [&](ProcessState& hip) {
    require(at(properties).is_valid(), "the pool's type or location is not valid");
    at(pool) = PoolHandle{hip.new_handle()};
    hip.pools[*pool] = {properties->largest_size};
  });
}

// Its buffers live on until they are freed.
WAVECHECK_HIP_API Error hipMemPoolDestroy(PoolHandle pool) {
  return release_call(__func__, pool, [&](ProcessState& hip) {
    require(pool != PoolHandle::standard, "the default pool cannot be destroyed");
    pool_of(hip, pool);
    hip.pools.erase(pool);
    if (pool == hip.current_pool) hip.current_pool = PoolHandle::standard;
  });
}

WAVECHECK_HIP_API Error hipMemPoolTrimTo(PoolHandle pool, size_t bytes) {
  return call(__func__, [&](ProcessState& hip) { pool_of(hip, pool).trim_to(bytes); });
}

WAVECHECK_HIP_API Error hipMemPoolGetAttribute(PoolHandle handle, PoolAttribute attribute,
                                               void* value) {
  return call(__func__, [&](ProcessState& hip) {
    Pool& pool = pool_of(hip, handle);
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
    Pool& pool = pool_of(hip, handle);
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

// The one device owns every pool, and an owner's access cannot be taken away.
WAVECHECK_HIP_API Error hipMemPoolSetAccess(PoolHandle pool, const AccessRequest* request,
                                            size_t count) {
  return call(__func__, [&](ProcessState& hip) {
    pool_of(hip, pool);
    require_pointers(request);
    if (count == 0) return;
    require(count == 1, Error::invalid_device, "the list has more devices than there are");
    require(request->location.type == Location::Type::device, "the location is no device");
    require(request->location.id == 0 && request->access != kNoAccess, Error::invalid_device,
            "only the pool's owner exists, and it cannot lose its access");
    require(request->access > kNoAccess && request->access <= kReadAndWrite,
            "the access is unknown");
  });
}

WAVECHECK_HIP_API Error hipMemPoolGetAccess(int* access, PoolHandle pool,
                                            const Location* location) {
  return call(__func__, [&](ProcessState& hip) {
    pool_of(hip, pool);
    require(at(location).type == Location::Type::device && location->id == 0,
            "the location is no device");
    at(access) = kReadAndWrite;
  });
}

}  // namespace wavecheck::hip
