// Memsets.
#include "model/hip/call.hpp"
#include "model/hip/work/requests.hpp"
#include "model/hip/work/transfers.hpp"

namespace wavecheck::hip {
namespace {

using std::uint16_t;
using std::uint8_t;

// The extent's width counts elements.
template <class Element>
Error fill_rows(const char* name, const PitchedPointer& memory, Element value, const Extent& extent,
                Queueing queueing = {}) {
  return call(name, [&](ProcessState& hip) {
    transfer(hip, checked(hip, Fill{{memory}, extent, value, sizeof value}), queueing);
  });
}

template <class Element>
Error fill(const char* name, Address start, Element value, size_t count, Queueing queueing = {}) {
  return fill_rows(name, {start, SIZE_MAX}, value, {count, 1, 1}, queueing);
}

}  // namespace

WAVECHECK_HIP_API Error hipMemset(Address start, int value, size_t bytes) {
  return fill(__func__, start, static_cast<uint8_t>(value), bytes);
}

WAVECHECK_HIP_API Error hipMemsetAsync(Address start, int value, size_t bytes,
                                       StreamHandle stream) {
  return fill(__func__, start, static_cast<uint8_t>(value), bytes, async_in(stream));
}

WAVECHECK_HIP_API Error hipMemsetD8(Address start, uint8_t value, size_t count) {
  return fill(__func__, start, value, count);
}

WAVECHECK_HIP_API Error hipMemsetD8Async(Address start, uint8_t value, size_t count,
                                         StreamHandle stream) {
  return fill(__func__, start, value, count, async_in(stream));
}

WAVECHECK_HIP_API Error hipMemsetD16(Address start, uint16_t value, size_t count) {
  return fill(__func__, start, value, count);
}

WAVECHECK_HIP_API Error hipMemsetD16Async(Address start, uint16_t value, size_t count,
                                          StreamHandle stream) {
  return fill(__func__, start, value, count, async_in(stream));
}

WAVECHECK_HIP_API Error hipMemsetD32(Address start, u32 value, size_t count) {
  return fill(__func__, start, value, count);
}

WAVECHECK_HIP_API Error hipMemsetD32Async(Address start, u32 value, size_t count,
                                          StreamHandle stream) {
  return fill(__func__, start, value, count, async_in(stream));
}

WAVECHECK_HIP_API Error hipMemset2D(Address start, size_t pitch, int value, size_t width,
                                    size_t height) {
  return fill_rows(__func__, {start, pitch}, static_cast<uint8_t>(value), {width, height, 1});
}

WAVECHECK_HIP_API Error hipMemset2DAsync(Address start, size_t pitch, int value, size_t width,
                                         size_t height, StreamHandle stream) {
  return fill_rows(__func__, {start, pitch}, static_cast<uint8_t>(value), {width, height, 1},
                   async_in(stream));
}

WAVECHECK_HIP_API Error hipMemset3D(PitchedPointer memory, int value, Extent extent) {
  return fill_rows(__func__, memory, static_cast<uint8_t>(value), extent);
}

WAVECHECK_HIP_API Error hipMemset3DAsync(PitchedPointer memory, int value, Extent extent,
                                         StreamHandle stream) {
  return fill_rows(__func__, memory, static_cast<uint8_t>(value), extent, async_in(stream));
}

}  // namespace wavecheck::hip
