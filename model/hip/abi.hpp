// HIP's binary interface. It is spelled out here, not taken from the installed headers, because one
// library serves programs built against HIP 5, 6 and 7.
#pragma once

#include <cstddef>
#include <cstdint>

#include "model/wave/types.hpp"

#define WAVECHECK_HIP_API extern "C" __attribute__((visibility("default")))

namespace wavecheck::hip {

using std::size_t;
using wave::Dim3;
using wave::u32;
using wave::u64;

// A pointer to memory of any kind. It is passed in the same register as this integer.
using Address = u64;

// Those that this library returns; api/errors.cpp names all of them.
enum class Error : int {
  success = 0,
  invalid_value = 1,
  out_of_memory = 2,
  invalid_configuration = 9,
  invalid_pitch = 12,
  invalid_symbol = 13,
  invalid_direction = 21,
  missing_configuration = 52,
  invalid_device_function = 98,
  invalid_device = 101,
  invalid_image = 200,
  invalid_context = 201,
  no_binary_for_gpu = 209,
  unsupported_limit = 215,
  file_not_found = 301,
  invalid_handle = 400,
  not_found = 500,
  already_registered = 712,
  not_registered = 713,
  cooperative_launch_too_large = 720,
};

struct PitchedPointer {
  Address start;
  size_t pitch, width, height;
};

struct Extent {
  size_t width, height, depth;  // the width is in bytes
};

// hipMemoryType, numbered as in HIP 6.
enum class MemoryType : int { unregistered = 0, host = 1, device = 2, managed = 3, array = 10 };

// 5, 6 or 7: the soname by which the program asked for this library, or else the latest.
int abi_major();

}  // namespace wavecheck::hip
