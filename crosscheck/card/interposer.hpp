// What the functions of libwavecheck_record.so share. They are preloaded, and so stand between a
// program and ROCm's HIP library.
#pragma once

#include <functional>

#include "crosscheck/card/recorder.hpp"

#define WAVECHECK_INTERPOSED extern "C" __attribute__((visibility("default")))

namespace wavecheck::card {

// The one that the process has loaded, however it did so.
Runtime real_runtime();

// With the lock held. What `use` throws becomes a note.
void with_recorder(const std::function<void(Recorder&)>& use);

// Makes the real call, and tells the recorder if it succeeds.
template <class... Arguments>
int pass_on(const std::function<void(Recorder&)>& tell, const char* name, Arguments... arguments) {
  const int error = real_runtime().call(name, arguments...);
  if (error == Runtime::kSuccess) with_recorder(tell);
  return error;
}

// `launch` makes the real call.
int record_if_wanted(const LaunchCall& call, const std::function<int()>& launch);

}  // namespace wavecheck::card
