// What every entry point shares: one lock, and the way in which exceptions become HIP's errors.
#pragma once

#include <functional>
#include <mutex>
#include <utility>

#include "model/hip/abi.hpp"
#include "model/hip/failure.hpp"
#include "model/hip/state/process_state.hpp"

namespace wavecheck::hip {

template <class Value>
void store_if_wanted(Value* pointer, const std::type_identity_t<Value>& value) {
  if (pointer != nullptr) *pointer = value;
}

// Held by the body of every call, but not while waves run or the host waits.
std::mutex& api_lock();

// Makes this thread's next call take the null stream for the thread's own.
void use_per_thread_stream();

// Runs the body of the entry point `name`, keeps its error for hipGetLastError, and reports misuse.
// What is not modelled ends the process with status 69, bad input with status 2, and a trap with
// abort(). The work that the body has submitted runs after it. If another thread is running a
// kernel, that is paused for the body, unless this is a query.
Error run_call(const char* name, const std::function<void(ProcessState&)>& body,
               bool is_query = false);

template <class Body>
Error call(const char* name, const Body& body) {
  return run_call(name, std::cref(body));  // a reference is held without allocating
}

// For an entry point that programs call in a loop, and that does not touch the device.
template <class Body>
Error query_call(const char* name, const Body& body) {
  return run_call(name, std::cref(body), true);
}

inline Error refuse(const char* name, const char* reason) {
  return call(name, [&](ProcessState&) { require(false, reason); });
}

// As call, for an entry point that destroys or frees `handle`. Destructors do that to null handles,
// and to what hipDeviceReset has destroyed already. They get ROCm's error, but nothing is wrong.
template <class Handle, class Body>
Error release_call(const char* name, Handle handle, const Body& body) {
  return call(name, [&](ProcessState& hip) {
    try {
      body(hip);
    } catch (const Failure& failure) {
      if (handle != Handle{} && !hip.was_reset(static_cast<u64>(handle))) throw;
      throw Failure{.error = failure.error, .is_misuse = false};
    }
  });
}

// Findings name this thread's next call so, unless it has been given a name already.
void name_next_call(const char* name);

// For an entry point that another one implements. Findings name the one that the program called.
template <class... Arguments>
Error call_as(const char* name, Error (*function)(Arguments...),
              std::type_identity_t<Arguments>... arguments) {
  name_next_call(name);
  return function(arguments...);
}

// As call, for the library's own threads, and for the compiler's start-up and exit code, which
// runs in forked processes too. Neither has errors of the program's to keep.
void run_hook(const std::function<void(ProcessState&)>& body);

// The same for the scheduler's background thread, which holds the lock already.
void run_in_background(const std::function<void()>& body);

struct ThreadErrors {
  Error last_failure = Error::success;  // kept until it is read
  Error last_call = Error::success;
  bool reads_last_call = false;  // so the thread may heed a result that it seems to discard

  // Gives both errors, and clears them.
  ThreadErrors take() { return std::exchange(*this, {.reads_last_call = reads_last_call}); }
};
ThreadErrors& thread_errors();

}  // namespace wavecheck::hip
