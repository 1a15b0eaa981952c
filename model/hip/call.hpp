// What every entry point shares: one lock, and the way in which exceptions become HIP's errors.
#pragma once

#include <functional>
#include <mutex>
#include <string>

#include "model/hip/abi.hpp"
#include "model/hip/state/process_state.hpp"

namespace wavecheck::hip {

// Thrown to return an error to the program. A message is printed too.
struct Failure {
  Error error;
  std::string message;
};

inline void require(bool condition, Error error = Error::invalid_value) {
  if (!condition) throw Failure{error};
}

inline void require_device(int ordinal) { require(ordinal == 0, Error::invalid_device); }

// What an argument points to, which the program must not have left null.
template <class Value>
Value& at(Value* pointer) {
  require(pointer != nullptr);
  return *pointer;
}

template <class Value>
void store_if_wanted(Value* pointer, const std::type_identity_t<Value>& value) {
  if (pointer != nullptr) *pointer = value;
}

template <class Map>
auto& entry_of(Map& map, const typename Map::key_type& handle,
               Error otherwise = Error::invalid_handle) {
  const auto entry = map.find(handle);
  require(entry != map.end(), otherwise);
  return entry->second;
}

// Held by the body of every call.
std::mutex& api_lock();

// Makes this thread's next call take the null stream for the thread's own.
void use_per_thread_stream();

// Runs the body of the entry point `name`, and keeps its error for hipGetLastError. What is not
// modelled ends the process with status 69, bad input with status 2, and a trap with abort().
Error run_call(const char* name, const std::function<void(ProcessState&)>& body);

template <class Body>
Error call(const char* name, const Body& body) {
  return run_call(name, std::cref(body));  // a reference is held without allocating
}

// As call, for the library's own threads, and for the compiler's start-up and exit code, which
// runs in forked processes too. Neither has errors of the program's to keep.
void run_hook(const std::function<void(ProcessState&)>& body);

struct ThreadErrors {
  Error last_failure = Error::success;  // kept until it is read
  Error last_call = Error::success;
  bool has_unread_refusal = false;
};
ThreadErrors& thread_errors();

}  // namespace wavecheck::hip
