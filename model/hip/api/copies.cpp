// Copies. As on ROCm, the pointers decide the direction, even if the call says another.
#include "model/hip/call.hpp"
#include "model/hip/work/requests.hpp"
#include "model/hip/work/transfers.hpp"

namespace wavecheck::hip {

struct DriverMemory {
  int type;
  Address host, device;
  const void* array;
};

struct DriverMemcpy2D {
  struct Side {
    size_t x, y;
    DriverMemory memory;
    size_t pitch;
  } source, destination;
  size_t width, height;
};

// Its sizes have 32 bits in HIP 5.
template <class Size>
struct DriverMemcpy3D {
  struct Side {
    Size x, y, z, level;
    DriverMemory memory;
    Size pitch, height;
  } source, destination;
  Size width, height, depth;
};

namespace {

Address address_of(const ProcessState& hip, const DriverMemory& memory) {
  constexpr int kHostIn5 = 0, kArrayIn5 = 2;
  const bool old = abi_major() == 5;
  if (memory.type == (old ? kArrayIn5 : static_cast<int>(MemoryType::array))) refuse_array(hip);
  const bool on_host = memory.type == (old ? kHostIn5 : static_cast<int>(MemoryType::host));
  return on_host ? memory.host : memory.device;
}

void copy(ProcessState& hip, Address destination, Address source, size_t bytes, Queueing queueing,
          Direction direction = Direction::inferred) {
  transfer(hip, checked(hip, linear_copy(destination, source, bytes, direction)), CopyForm::linear,
           queueing);
}

void copy_rows(ProcessState& hip, const Rows& destination, const Rows& source, const Extent& extent,
               Queueing queueing, Direction direction = Direction::inferred) {
  transfer(hip, checked(hip, Copy{destination, source, extent, direction}), CopyForm::pitched,
           queueing);
}

template <class Size>
void copy_volume(ProcessState& hip, const void* parameters, Queueing queueing) {
  const auto& volume = at(static_cast<const DriverMemcpy3D<Size>*>(parameters));
  const auto rows_of = [&](const auto& side) {
    return Rows{{address_of(hip, side.memory), side.pitch, 0, side.height},
                {side.x, side.y, side.z}};
  };
  copy_rows(hip, rows_of(volume.destination), rows_of(volume.source),
            {volume.width, volume.height, volume.depth}, queueing);
}

Error copy_1d(const char* name, Address destination, Address source, size_t bytes,
              Direction direction, Queueing queueing = {}) {
  return call(
      name, [&](ProcessState& hip) { copy(hip, destination, source, bytes, queueing, direction); });
}

Error copy_2d(const char* name, const Rows& destination, const Rows& source, const Extent& extent,
              Direction direction, Queueing queueing = {}) {
  return call(name, [&](ProcessState& hip) {
    copy_rows(hip, destination, source, extent, queueing, direction);
  });
}

Error copy_3d(const char* name, const Memcpy3D* parameters, Queueing queueing = {}) {
  return call(name, [&](ProcessState& hip) {
    transfer(hip, checked(hip, at(parameters)), CopyForm::pitched, queueing);
  });
}

Error driver_copy_2d(const char* name, const DriverMemcpy2D* parameters, Queueing queueing = {}) {
  return call(name, [&](ProcessState& hip) {
    const DriverMemcpy2D& plane = at(parameters);
    const auto rows_of = [&](const DriverMemcpy2D::Side& side) {
      return Rows{{address_of(hip, side.memory), side.pitch}, {side.x, side.y}};
    };
    copy_rows(hip, rows_of(plane.destination), rows_of(plane.source),
              {plane.width, plane.height, 1}, queueing);
  });
}

Error driver_copy_3d(const char* name, const void* parameters, Queueing queueing = {}) {
  return call(name, [&](ProcessState& hip) {
    (abi_major() == 5 ? copy_volume<u32> : copy_volume<size_t>)(hip, parameters, queueing);
  });
}

Error copy_to_symbol(const char* name, Address symbol, Address source, size_t bytes, size_t offset,
                     Direction direction, Queueing queueing = {}) {
  return call(name, [&](ProcessState& hip) {
    transfer(hip, checked_to_symbol(hip, symbol, source, bytes, offset, direction),
             CopyForm::linear, queueing);
  });
}

Error copy_from_symbol(const char* name, Address destination, Address symbol, size_t bytes,
                       size_t offset, Direction direction, Queueing queueing = {}) {
  return call(name, [&](ProcessState& hip) {
    transfer(hip, checked_from_symbol(hip, destination, symbol, bytes, offset, direction),
             CopyForm::linear, queueing);
  });
}

Error copy_peer(const char* name, Address to, int to_device, Address from, int from_device,
                size_t bytes, Queueing queueing = {}) {
  return call(name, [&](ProcessState& hip) {
    require_device(to_device);
    require_device(from_device);
    transfer(hip, checked(hip, linear_copy(to, from, bytes)), CopyForm::peer, queueing);
  });
}

}  // namespace

WAVECHECK_HIP_API Error hipMemcpy(Address to, Address from, size_t bytes, Direction direction) {
  return copy_1d(__func__, to, from, bytes, direction);
}

WAVECHECK_HIP_API Error hipMemcpyAsync(Address to, Address from, size_t bytes, Direction direction,
                                       StreamHandle stream) {
  return copy_1d(__func__, to, from, bytes, direction, async_in(stream));
}

WAVECHECK_HIP_API Error hipMemcpyWithStream(Address to, Address from, size_t bytes,
                                            Direction direction, StreamHandle stream) {
  return copy_1d(__func__, to, from, bytes, direction, {stream});
}

WAVECHECK_HIP_API Error hipMemcpyHtoD(Address to, Address from, size_t bytes) {
  return copy_1d(__func__, to, from, bytes, Direction::host_to_device);
}

WAVECHECK_HIP_API Error hipMemcpyHtoDAsync(Address to, Address from, size_t bytes,
                                           StreamHandle stream) {
  return copy_1d(__func__, to, from, bytes, Direction::host_to_device, async_in(stream));
}

WAVECHECK_HIP_API Error hipMemcpyDtoH(Address to, Address from, size_t bytes) {
  return copy_1d(__func__, to, from, bytes, Direction::device_to_host);
}

WAVECHECK_HIP_API Error hipMemcpyDtoHAsync(Address to, Address from, size_t bytes,
                                           StreamHandle stream) {
  return copy_1d(__func__, to, from, bytes, Direction::device_to_host, async_in(stream));
}

WAVECHECK_HIP_API Error hipMemcpyDtoD(Address to, Address from, size_t bytes) {
  return copy_1d(__func__, to, from, bytes, Direction::device_to_device);
}

WAVECHECK_HIP_API Error hipMemcpyDtoDAsync(Address to, Address from, size_t bytes,
                                           StreamHandle stream) {
  return copy_1d(__func__, to, from, bytes, Direction::device_to_device, async_in(stream));
}

WAVECHECK_HIP_API Error hipMemcpyPeer(Address to, int to_device, Address from, int from_device,
                                      size_t bytes) {
  return copy_peer(__func__, to, to_device, from, from_device, bytes);
}

WAVECHECK_HIP_API Error hipMemcpyPeerAsync(Address to, int to_device, Address from, int from_device,
                                           size_t bytes, StreamHandle stream) {
  return copy_peer(__func__, to, to_device, from, from_device, bytes, async_in(stream));
}

WAVECHECK_HIP_API Error hipMemcpyToSymbol(Address symbol, Address from, size_t bytes, size_t offset,
                                          Direction direction) {
  return copy_to_symbol(__func__, symbol, from, bytes, offset, direction);
}

WAVECHECK_HIP_API Error hipMemcpyToSymbolAsync(Address symbol, Address from, size_t bytes,
                                               size_t offset, Direction direction,
                                               StreamHandle stream) {
  return copy_to_symbol(__func__, symbol, from, bytes, offset, direction, async_in(stream));
}

WAVECHECK_HIP_API Error hipMemcpyFromSymbol(Address to, Address symbol, size_t bytes, size_t offset,
                                            Direction direction) {
  return copy_from_symbol(__func__, to, symbol, bytes, offset, direction);
}

WAVECHECK_HIP_API Error hipMemcpyFromSymbolAsync(Address to, Address symbol, size_t bytes,
                                                 size_t offset, Direction direction,
                                                 StreamHandle stream) {
  return copy_from_symbol(__func__, to, symbol, bytes, offset, direction, async_in(stream));
}

WAVECHECK_HIP_API Error hipMemcpy2D(Address to, size_t to_pitch, Address from, size_t from_pitch,
                                    size_t width, size_t height, Direction direction) {
  return copy_2d(__func__, {{to, to_pitch}}, {{from, from_pitch}}, {width, height, 1}, direction);
}

WAVECHECK_HIP_API Error hipMemcpy2DAsync(Address to, size_t to_pitch, Address from,
                                         size_t from_pitch, size_t width, size_t height,
                                         Direction direction, StreamHandle stream) {
  return copy_2d(__func__, {{to, to_pitch}}, {{from, from_pitch}}, {width, height, 1}, direction,
                 async_in(stream));
}

WAVECHECK_HIP_API Error hipMemcpy3D(const Memcpy3D* parameters) {
  return copy_3d(__func__, parameters);
}

WAVECHECK_HIP_API Error hipMemcpy3DAsync(const Memcpy3D* parameters, StreamHandle stream) {
  return copy_3d(__func__, parameters, async_in(stream));
}

WAVECHECK_HIP_API Error hipMemcpyParam2D(const DriverMemcpy2D* parameters) {
  return driver_copy_2d(__func__, parameters);
}

WAVECHECK_HIP_API Error hipMemcpyParam2DAsync(const DriverMemcpy2D* parameters,
                                              StreamHandle stream) {
  return driver_copy_2d(__func__, parameters, async_in(stream));
}

WAVECHECK_HIP_API Error hipDrvMemcpy2DUnaligned(const DriverMemcpy2D* parameters) {
  return driver_copy_2d(__func__, parameters);
}

WAVECHECK_HIP_API Error hipDrvMemcpy3D(const void* parameters) {
  return driver_copy_3d(__func__, parameters);
}

WAVECHECK_HIP_API Error hipDrvMemcpy3DAsync(const void* parameters, StreamHandle stream) {
  return driver_copy_3d(__func__, parameters, async_in(stream));
}

// The attributes are hints about where the memory is, and when the source may be read.
WAVECHECK_HIP_API Error hipMemcpyBatchAsync(const Address* to, const Address* from,
                                            const size_t* bytes, size_t count,
                                            const void* /*attributes*/,
                                            const size_t* /*their_indices*/,
                                            size_t /*attribute_count*/, size_t* failed,
                                            StreamHandle stream) {
  return call(__func__, [&](ProcessState& hip) {
    require_pointers(to, from, bytes);
    probe(count != 0, Answer::no_bytes);
    for (size_t i = 0; i < count; ++i) {
      store_if_wanted(failed, i);
      copy(hip, to[i], from[i], bytes[i], async_in(stream));
    }
    store_if_wanted(failed, SIZE_MAX);
  });
}

}  // namespace wavecheck::hip
