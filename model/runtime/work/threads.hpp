// The threads of this process: starting the model's own, and seeing what the program's are doing.
#pragma once

#include <sys/types.h>

#include <functional>
#include <span>
#include <thread>

namespace wavecheck::runtime {

// It has the model's name, and takes none of the signals that are sent to the process.
std::thread start_own_thread(std::function<void()> body);

// Whether the thread is asleep in the kernel, or has had so much CPU time that it may be spinning.
// Neither depends on the machine's load.
bool may_be_waiting(pid_t thread);

// Whether every thread of the program, other than these, sleeps until another one wakes it.
bool all_threads_are_blocked(std::span<const pid_t> except);

}  // namespace wavecheck::runtime
