// How a call fails. Every failure is misuse, and so an api-error, unless it is one of the answers
// that are listed here.
#pragma once

#include <string>

#include "model/hip/abi.hpp"
#include "model/runtime/error.hpp"

namespace wavecheck::hip {

// What a correct program learns by trying a call, and errors that lose nothing.
enum class Answer {
  not_ready,
  out_of_memory,
  no_such_device,        // for a query or hipSetDevice; giving work to it is misuse
  peer_enabled,          // programs enable access without asking whether a library has done so
  peer_not_enabled,      // and disable it likewise
  no_such_feature,       // an attribute, a form of a call, or an entry point by name
  no_such_limit,         // of hipDeviceGetLimit and hipDeviceSetLimit
  not_supported,         // ROCm has the call, but does not do what it asks
  context_in_use,        // ROCm always says so when the primary context is given flags
  past_resources,        // more stack, heap or LDS than the target has, asked for before any launch
  no_such_file,          // Tensile tries one name after another
  other_target,          // and one code object after another
  no_such_name,          // in a module
  no_such_variable,      // for its address or size; copying to it is misuse
  no_such_kernel,        // for its handle or name; launching it is misuse
  foreign_pointer,       // PyTorch and rocBLAS ask what kind of memory a pointer is to
  foreign_range,         // the same for hipMemGetAddressRange
  already_registered,    // another library may have registered the memory
  registration_refused,  // llama.cpp unregisters what it may have failed to register
  graph_differs,         // llama.cpp tries an update before it instantiates a graph again
  no_bytes,              // an empty allocation or range, which some calls refuse
  capture_under_way,     // asking whether the null stream is captured, while it would wait for one
  capture_failed,        // the call that spoilt the capture has been reported
  range_reported,        // as out-of-bounds or use-after-free
};

// Thrown to return an error to the program.
struct Failure {
  Error error;
  std::string reason;  // an answer needs none
  bool is_misuse = true;
};

Failure failure_of(Answer answer, std::string reason = {});
Failure failure_of(const runtime::Refused& refusal);

// The program must see to this condition.
inline void require(bool condition, Error error, const char* reason) {
  if (!condition) throw Failure{error, reason};
}

inline void require(bool condition, const char* reason) {
  require(condition, Error::invalid_value, reason);
}

// The program may be trying to find out whether this condition holds.
inline void probe(bool condition, Answer otherwise) {
  if (!condition) throw failure_of(otherwise);
}

// How many GPUs the run has.
u32 device_count();

inline bool is_device(int ordinal) { return static_cast<u32>(ordinal) < device_count(); }

// Both return the ordinal.
inline u32 require_device(int ordinal) {
  require(is_device(ordinal), Error::invalid_device, "there is no device with that number");
  return static_cast<u32>(ordinal);
}

inline u32 probe_device(int ordinal) {
  probe(ordinal < 0 || is_device(ordinal), Answer::no_such_device);
  return require_device(ordinal);
}

template <class... Pointers>
void require_pointers(Pointers... pointers) {
  require(((pointers != nullptr) && ...), "an argument is a null pointer");
}

// What an argument points to, which the program must not have left null.
template <class Value>
Value& at(Value* pointer) {
  require_pointers(pointer);
  return *pointer;
}

template <class Map>
auto& entry_of(Map& map, const typename Map::key_type& handle, Error otherwise,
               const char* reason) {
  const auto entry = map.find(handle);
  require(entry != map.end(), otherwise, reason);
  return entry->second;
}

}  // namespace wavecheck::hip
