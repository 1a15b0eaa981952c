#include "model/hip/call.hpp"

#include <pthread.h>
#include <unistd.h>

#include <cstdio>
#include <cstdlib>
#include <mutex>
#include <utility>

#include "model/hip/state/leaks.hpp"
#include "model/runtime/locator.hpp"
#include "model/spool/writer.hpp"
#include "model/target/unsupported.hpp"

namespace wavecheck::hip {
namespace {

constexpr int kBadInputStatus = 2;
constexpr int kFindingsStatus = 66;
constexpr int kUnsupportedStatus = 69;

std::mutex lock;
// Never destroyed: programs call HIP from their own static destructors.
ProcessState* context = nullptr;
// The device's threads, and perhaps the lock, stayed behind in the parent.
bool forked_from_user = false;
thread_local bool is_in_call = false;
thread_local bool next_call_is_per_thread = false;
thread_local const char* next_call_name = nullptr;

[[noreturn]] void stop(const spool::Results& cause) {
  std::fflush(stdout);
  if (!spool::Writer::of_this_process().append(cause)) std::fputs(notes_on(cause).c_str(), stderr);
  _exit(cause.unsupported.empty() ? kBadInputStatus : kUnsupportedStatus);
}

Failure failure_in(const std::function<void(ProcessState&)>& body) {
  try {
    body(*context);
    return {.error = Error::success, .is_misuse = false};
  } catch (const Failure& failure) {
    return failure;
  } catch (const runtime::Refused& refusal) {
    return failure_of(refusal);
  }
}

void report(const Failure& failure) {
  const char* const name = context->call.name;
  if (failure.is_misuse) {
    context->queue.pause_waves();
    context->device().report_api_error(name, name_of(failure.error), failure.reason);
  } else if (!failure.reason.empty()) {
    std::fprintf(stderr, "wavecheck: note: %s: %s\n", name, failure.reason.c_str());
  }
}

Error attempt(const std::function<void(ProcessState&)>& body) {
  try {
    const Failure failure = failure_in(body);
    report(failure);
    return failure.error;
  } catch (const runtime::KernelHung&) {
    context->finish();
    std::fflush(stdout);
    _exit(kFindingsStatus);
  } catch (const runtime::KernelAborted& trap) {
    // The run counts the launch as unfinished, even if the program survives the abort.
    ++spool::Writer::of_this_process().page().running;
    context->finish();
    std::fflush(stdout);
    std::fprintf(stderr, "%s\n", trap.what());
    std::abort();
  } catch (const Unsupported& gap) {
    context->finish();
    stop({.unsupported = {gap.what()}});
  } catch (const std::exception& error) {
    context->finish();
    stop({.errors = {error.what()}});
  }
}

Error run_with_lock(const std::function<void(ProcessState&)>& body) {
  context->host_watch.begin_call();
  const Error error = attempt(body);
  const Error of_work = attempt([](ProcessState& hip) { hip.queue.advance(); });
  context->host_watch.end_call();
  context->save_new_results();
  return error != Error::success ? error : of_work;
}

Error run_locked(const char* name, const std::function<void(ProcessState&)>& body,
                 bool is_query = false) {
  const traps::Pause pause;
  const std::lock_guard guard(lock);
  if (context == nullptr) context = new ProcessState;
  context->call = {name, std::exchange(next_call_is_per_thread, false),
                   ProcessState::current_device};
  if (!is_query) context->queue.pause_waves();
  is_in_call = true;
  const Error error = run_with_lock(body);
  is_in_call = false;
  return error;
}

[[gnu::constructor]] void on_load() {
  // These ask the loader, whose lock must never be taken while ours is held.
  abi_major();
  runtime::HostLocator::prepare();
  pthread_atfork(nullptr, nullptr, [] {
    const std::unique_lock guard(lock, std::try_to_lock);
    forked_from_user = !guard || (context != nullptr && context->has_device());
  });
  spool::Writer::of_this_process();  // joins the run
}

[[gnu::destructor]] void on_exit() {
  // A signal handler may exit in the middle of a call. What has been found is in the spool already.
  if (is_in_call) return;
  run_hook([](ProcessState& hip) {
    hip.queue.wait_before_exit();
    report_leaks(hip);
    hip.finish();
  });
}

}  // namespace

std::mutex& api_lock() { return lock; }

void use_per_thread_stream() { next_call_is_per_thread = true; }

void name_next_call(const char* name) {
  if (next_call_name == nullptr) next_call_name = name;
}

Error run_call(const char* name, const std::function<void(ProcessState&)>& body, bool is_query) {
  if (next_call_name != nullptr) name = std::exchange(next_call_name, nullptr);
  if (forked_from_user) {
    stop({.unsupported = {name +
                          std::string(" in a process that was forked after HIP was in use")}});
  }
  const Error error = run_locked(name, body, is_query);
  thread_errors().last_call = error;
  if (error != Error::success && error != Error::not_ready) thread_errors().last_failure = error;
  return error;
}

void run_hook(const std::function<void(ProcessState&)>& body) {
  if (!forked_from_user) run_locked("registration", body);
}

void run_in_background(const std::function<void()>& body) {
  const traps::Pause pause;
  run_with_lock([&](ProcessState&) { body(); });
}

ThreadErrors& thread_errors() {
  thread_local ThreadErrors errors;
  return errors;
}

}  // namespace wavecheck::hip
