#include "crosscheck/card/interposer.hpp"

#include <dlfcn.h>
#include <link.h>

#include <atomic>
#include <cstring>
#include <mutex>

namespace wavecheck::card {
namespace {

// The runtime may call its own functions, and so these, while a launch is being recorded.
std::recursive_mutex& mutex() {
  static auto* const mutex = new std::recursive_mutex;
  return *mutex;
}

// It is never destroyed, since libraries unregister their code as the process ends.
Recorder& recorder() {
  static auto* const recorder = new Recorder;
  return *recorder;
}

Runtime::Lookup real_dlsym() {
  static const auto lookup =
      reinterpret_cast<Runtime::Lookup>(dlvsym(RTLD_NEXT, "dlsym", "GLIBC_2.2.5"));
  return lookup;
}

// Null unless this library has a HIP function of that name.
void* own_function(const char* name) {
  if (std::strncmp(name, "hip", 3) != 0) return nullptr;
  static void* const self = [] {
    Dl_info found{};
    dladdr(reinterpret_cast<void*>(own_function), &found);
    return dlopen(found.dli_fname, RTLD_LAZY | RTLD_NOLOAD);
  }();
  void* const function = real_dlsym()(self, name);
  if (function == nullptr) dlerror();  // the program must not find this failure there
  return function;
}

int swap_function(const char* getter, const char* name, void** function, int version, u64 flags,
                  void* status) {
  const int error = real_runtime().call(getter, name, function, version, flags, status);
  if (error != Runtime::kSuccess || *function == nullptr) return error;
  // For the per-thread stream, the runtime gives a function of another name.
  const std::string per_thread = name + std::string("_spt");
  const bool is_per_thread = *function == real_runtime().find(per_thread.c_str());
  if (void* own = own_function(is_per_thread ? per_thread.c_str() : name)) *function = own;
  return error;
}

}  // namespace

Runtime real_runtime() {
  static std::atomic<void*> library = nullptr;
  if (library == nullptr) {
    std::string path;
    dl_iterate_phdr(
        [](dl_phdr_info* file, std::size_t, void* found) {
          if (std::strstr(file->dlpi_name, "libamdhip64") == nullptr) return 0;
          *static_cast<std::string*>(found) = file->dlpi_name;
          return 1;
        },
        &path);
    if (!path.empty()) library = dlopen(path.c_str(), RTLD_LAZY | RTLD_NOLOAD);
  }
  return {library, real_dlsym()};
}

void with_recorder(const std::function<void(Recorder&)>& use) {
  const std::scoped_lock lock(mutex());
  try {
    use(recorder());
  } catch (const std::exception& error) {
    recorder().note(error.what());
  }
}

int record_if_wanted(const LaunchCall& call, const std::function<int()>& launch) {
  // The lock keeps the launches of other threads from changing the memory meanwhile.
  std::unique_lock lock(mutex());
  if (recorder().wants(call)) return recorder().record(real_runtime(), call, launch);
  lock.unlock();
  return launch();
}

WAVECHECK_INTERPOSED int hipGetProcAddress(const char* name, void** function, int version,
                                           u64 flags, void* status) {
  return swap_function(__func__, name, function, version, flags, status);
}

WAVECHECK_INTERPOSED int hipGetProcAddress_spt(const char* name, void** function, int version,
                                               u64 flags, void* status) {
  return swap_function(__func__, name, function, version, flags, status);
}

// Triton opens the runtime itself and asks for each function, which preloading does not reach.
// RTLD_NEXT depends on who asks, so the real dlsym must be reached by a jump and not by a call.
// g++ makes that jump because this file is always optimised.
WAVECHECK_INTERPOSED void* interposed_dlsym(void* library, const char* name) __asm__("dlsym");

void* interposed_dlsym(void* library, const char* name) {
  if (library != RTLD_NEXT && library != RTLD_DEFAULT)
    if (void* own = own_function(name); own != nullptr && real_dlsym()(library, name) != nullptr)
      return own;
#ifdef __clang__
  [[clang::musttail]]
#endif
  return real_dlsym()(library, name);
}

}  // namespace wavecheck::card
