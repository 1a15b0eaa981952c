// HIP's binary interface. It is spelled out here, not taken from the installed headers, because one
// library serves programs built against HIP 5, 6 and 7.
#pragma once

#include <cstddef>
#include <cstdint>

#include "model/wave/base/types.hpp"

#define WAVECHECK_HIP_API extern "C" __attribute__((visibility("default")))

namespace wavecheck::hip {

using std::size_t;
using wave::Dim3;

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
  invalid_device_pointer = 17,
  invalid_direction = 21,
  missing_configuration = 52,
  invalid_device_function = 98,
  invalid_device = 101,
  invalid_image = 200,
  invalid_context = 201,
  no_binary_for_gpu = 209,
  unsupported_limit = 215,
  context_in_use = 216,
  file_not_found = 301,
  invalid_handle = 400,
  illegal_state = 401,
  not_found = 500,
  not_ready = 600,
  peer_access_already_enabled = 704,
  peer_access_not_enabled = 705,
  context_is_destroyed = 709,
  already_registered = 712,
  not_registered = 713,
  launch_failure = 719,
  cooperative_launch_too_large = 720,
  not_supported = 801,
  capture_unsupported = 900,
  capture_invalidated = 901,
  capture_merge = 902,
  capture_unmatched = 903,
  capture_unjoined = 904,
  capture_isolation = 905,
  capture_implicit = 906,
  captured_event = 907,
  capture_wrong_thread = 908,
  graph_update_failure = 910,
  invalid_cluster_size = 1054,
};

// "hipErrorInvalidValue"
const char* name_of(Error error);

// A handle is a number that is never reused, so a stale one is always recognised.
enum class StreamHandle : u64 { null = 0, legacy = 1, per_thread = 2 };
enum class EventHandle : u64 { none = 0 };
enum class ModuleHandle : u64 {};
enum class PoolHandle : u64 { none = 0 };
enum class GraphHandle : u64 {};
enum class NodeHandle : u64 {};
enum class ExecutableHandle : u64 {};

// hipMemcpyKind
enum class Direction : int {
  host_to_host = 0,
  host_to_device = 1,
  device_to_host = 2,
  device_to_device = 3,
  inferred = 4,
  device_without_compute_units = 1024,
};

// hipMemLocation
struct Location {
  enum class Type : int { device = 1, host = 2, current_numa_node = 4 } type;
  int id;
};

struct PitchedPointer {
  Address start;
  size_t pitch, width, height;
};

struct Extent {
  size_t width, height, depth;  // the width is in bytes

  [[nodiscard]] bool is_empty() const { return width == 0 || height == 0 || depth == 0; }
};

// hipMemoryType, numbered as in HIP 6.
enum class MemoryType : int { unregistered = 0, host = 1, device = 2, managed = 3, array = 10 };

// 5, 6 or 7: the soname by which the program asked for this library, or else the latest.
int abi_major();

}  // namespace wavecheck::hip
