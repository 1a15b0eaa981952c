// An audit module for the dynamic loader (rtld-audit(7)): whatever path it tries for the HIP
// runtime, it gets the drop-in library beside this one. LD_LIBRARY_PATH alone loses to an RPATH and
// to dlopen of a full path. LD_PRELOAD loses to the latter too, and would load the model into every
// process of a run.
#include <dlfcn.h>
#include <link.h>

#include <climits>
#include <cstdio>
#include <cstring>

#pragma GCC visibility push(default)

unsigned la_version(unsigned /*version*/) { return 1; }

char* la_objsearch(const char* name, uintptr_t* /*cookie*/, unsigned flag) {
  char* const unchanged = const_cast<char*>(name);
  // A bare name comes back here with each directory that is searched.
  const char* slash = std::strrchr(name, '/');
  // Python wheels rename their copy to libamdhip64-HASH.so.
  if (slash == nullptr || std::strstr(slash, "/libamdhip64") == nullptr) return unchanged;
  const char* suffix = std::strstr(slash, ".so");
  Dl_info self;
  if (suffix == nullptr || dladdr(reinterpret_cast<void*>(&la_version), &self) == 0)
    return unchanged;

  const auto directory =
      static_cast<size_t>(std::strrchr(self.dli_fname, '/') + 1 - self.dli_fname);
  if (std::strncmp(name, self.dli_fname, directory) == 0) return unchanged;
  // The loader would keep the tried path as the library's name, which misleads debuggers. Skipping
  // an RPATH lets it come to this directory in LD_LIBRARY_PATH instead.
  if (flag == LA_SER_RUNPATH) return nullptr;
  static char path[PATH_MAX];  // the loader holds a lock
  std::snprintf(path, sizeof path, "%.*slibamdhip64%.5s", static_cast<int>(directory),
                self.dli_fname, suffix);
  return path;
}

#pragma GCC visibility pop
