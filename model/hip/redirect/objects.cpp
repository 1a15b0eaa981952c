// Hears of each file that the loader opens. One that has device code and comes without
// libamdhip64.so must have a runtime of its own, linked statically or renamed; the run is told.
#include <fcntl.h>
#include <unistd.h>

#include <climits>
#include <cstdio>
#include <cstdlib>
#include <cstring>

#include "model/hip/redirect/redirect.hpp"
#include "model/spool/shared_page.hpp"

namespace wavecheck::redirect {
namespace {

// The loader holds a lock while it calls.
bool is_in_run = false;
bool has_model = false;
uintptr_t* c_library = nullptr;  // its cookie
char device_code_file[PATH_MAX];
char escape_link[PATH_MAX];

template <class Value>
bool read_at(int file, size_t offset, Value& value) {
  return pread(file, &value, sizeof value, static_cast<off_t>(offset)) == sizeof value;
}

// It looks among the sections' names, which tools put at the end of the file.
bool has_device_code(const char* path) {
  constexpr char kSection[] = ".hip_fatbin";
  const int file = open(path, O_RDONLY | O_CLOEXEC);
  if (file < 0) return false;
  Elf64_Ehdr header;
  Elf64_Shdr names;
  static char text[1 << 13];
  ssize_t size = 0;
  if (read_at(file, 0, header) && header.e_shnum != 0 &&
      read_at(file, header.e_shoff + header.e_shstrndx * sizeof names, names))
    size = pread(file, text, names.sh_size < sizeof text ? names.sh_size : sizeof text,
                 static_cast<off_t>(names.sh_offset));
  close(file);
  return size > 0 && memmem(text, static_cast<size_t>(size), kSection, sizeof kSection) != nullptr;
}

}  // namespace
}  // namespace wavecheck::redirect

using namespace wavecheck::redirect;

#pragma GCC visibility push(default)

unsigned la_version(unsigned /*version*/) {
  is_in_run = remember_environment();
  if (is_in_run)
    std::snprintf(escape_link, sizeof escape_link, "%s/%d%s", std::getenv("WAVECHECK_SPOOL"),
                  getpid(), wavecheck::spool::kEscapedExtension);
  return 1;
}

unsigned la_objopen(link_map* object, Lmid_t space, uintptr_t* cookie) {
  if (!is_in_run || space != LM_ID_BASE) return 0;
  const bool is_program = object->l_prev == nullptr;
  if (is_program) remember_program(object);
  const bool is_model = std::strstr(object->l_name, "/libamdhip64") != nullptr;
  has_model |= is_model;
  if (std::strstr(object->l_name, "/libc.so") != nullptr) c_library = cookie;
  const char* const path = is_program ? "/proc/self/exe" : object->l_name;
  if (!has_model && has_device_code(path) && realpath(path, device_code_file) == nullptr)
    device_code_file[0] = '\0';
  return LA_FLG_BINDFROM | (is_model || cookie == c_library ? LA_FLG_BINDTO : 0);
}

void la_activity(uintptr_t* /*cookie*/, unsigned flag) {
  if (flag == LA_ACT_ADD) return;
  if (c_library != nullptr) note_program_is_loaded();
  // A file that lacks a library is closed again, before it has run.
  if (flag == LA_ACT_CONSISTENT && !has_model && device_code_file[0] != '\0' &&
      symlink(device_code_file, escape_link) != 0)
    return;
  device_code_file[0] = '\0';
}

uintptr_t la_symbind64(Elf64_Sym* symbol, unsigned /*index*/, uintptr_t* /*from*/, uintptr_t* to,
                       unsigned* /*flags*/, const char* name) {
  if (to == c_library) return stand_in_for_transfer(name, stand_in_for(name, symbol->st_value));
  // For dlsym the loader tells of every file, even of a sanitizer's own read and write.
  note_transfer_hook(name, symbol->st_value);
  return stand_in_for_early_calloc(name, symbol->st_value);
}

#pragma GCC visibility pop
