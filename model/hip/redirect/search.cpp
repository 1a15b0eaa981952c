// Whatever path the loader tries for the HIP runtime or hipRTC, it gets the drop-in.
// LD_LIBRARY_PATH alone loses to an RPATH and to dlopen of a full path. LD_PRELOAD loses to the
// latter too, and would load the model into every process of a run.
#include <dlfcn.h>

#include <climits>
#include <cstdio>
#include <cstring>

#include "model/hip/redirect/redirect.hpp"

namespace wavecheck::redirect {

const char* own_path() {
  static const char* path = nullptr;
  if (Dl_info self; path == nullptr && dladdr(reinterpret_cast<void*>(&own_path), &self) != 0)
    path = self.dli_fname;
  return path;
}

int own_folder_length() { return static_cast<int>(std::strrchr(own_path(), '/') + 1 - own_path()); }

// The drop-in for a file's name, or null. Python wheels rename their copy to libamdhip64-HASH.so.
static const char* drop_in_for(const char* file) {
  if (std::strstr(file, "libamdhip64") == file) return "libamdhip64";
  const bool is_hiprtc =
      std::strstr(file, "libhiprtc") == file && std::strstr(file, "builtins") == nullptr;
  return is_hiprtc ? "libhiprtc" : nullptr;
}

}  // namespace wavecheck::redirect

[[gnu::visibility("default")]] char* la_objsearch(const char* name, uintptr_t* /*cookie*/,
                                                  unsigned flag) {
  using namespace wavecheck::redirect;
  char* const unchanged = const_cast<char*>(name);
  // A bare name comes back here with each directory that is searched.
  const char* slash = std::strrchr(name, '/');
  const char* drop_in = slash == nullptr ? nullptr : drop_in_for(slash + 1);
  if (drop_in == nullptr) return unchanged;
  const char* suffix = std::strstr(slash, ".so");
  if (suffix == nullptr) return unchanged;

  const int folder = own_folder_length();
  if (std::strncmp(name, own_path(), static_cast<size_t>(folder)) == 0) return unchanged;
  // The loader would keep the tried path as the library's name, which misleads debuggers. Skipping
  // an RPATH lets it come to this directory in LD_LIBRARY_PATH instead.
  if (flag == LA_SER_RUNPATH) return nullptr;
  static char path[PATH_MAX];  // the loader holds a lock
  std::snprintf(path, sizeof path, "%.*s%s%.5s", folder, own_path(), drop_in, suffix);
  return path;
}
