// The threads of this process: starting the model's own, and seeing what the program's are doing.
#pragma once

#include <sys/types.h>

#include <functional>
#include <span>
#include <string_view>
#include <thread>
#include <vector>

namespace wavecheck::runtime {

// It has the model's name, and takes none of the signals that are sent to the process.
std::thread start_own_thread(std::function<void()> body);

// Those that start_own_thread has started, and the workers that run waves.
std::vector<pid_t> own_threads();
// Whether the thread is in a system call, or has ended.
bool is_asleep(pid_t thread);
bool is_own_thread_name(std::string_view name);

// Whether the thread is asleep in the kernel, or has had so much CPU time that it may be spinning.
// Neither depends on the machine's load.
bool may_be_waiting(pid_t thread);

// Whether every thread of the program, other than these, sleeps until another one wakes it.
bool all_threads_are_blocked(std::span<const pid_t> except);

}  // namespace wavecheck::runtime
