// Gives the run's variables back to a child that is started without them, as by `env -i`, tox or
// subprocess.run(env={}). It would otherwise load the real runtime. So too after `PYTHONPATH=.`,
// which would leave a Python without its GPU. The loader lets this module stand in for the C
// library's functions that start programs.
//
// They may be called in the child of a vfork, so they allocate only on the stack.
#include <alloca.h>
#include <dlfcn.h>
#include <spawn.h>
#include <unistd.h>

#include <cstdarg>
#include <cstdio>
#include <cstdlib>
#include <cstring>

#include "model/hip/redirect/redirect.hpp"

namespace wavecheck::redirect {
namespace {

using Strings = char* const*;

constexpr char kAudit[] = "LD_AUDIT=";
constexpr char kPythonPath[] = "PYTHONPATH=";
constexpr char kSpool[] = "WAVECHECK_SPOOL=";

char** run_variables = nullptr;
link_map* program = nullptr;

bool starts_with(const char* text, const char* start) {
  return std::strncmp(text, start, std::strlen(start)) == 0;
}

size_t count(Strings list) {
  size_t size = 0;
  while (list != nullptr && list[size] != nullptr) ++size;
  return size;
}

// The entry that sets the same variable as `like`, or null.
char* const* find(Strings environment, const char* like) {
  const size_t name_length = std::strcspn(like, "=") + 1;
  for (Strings entry = environment; entry != nullptr && *entry != nullptr; ++entry)
    if (std::strncmp(*entry, like, name_length) == 0) return entry;
  return nullptr;
}

bool is_audited(Strings environment) {
  const Strings audit = find(environment, kAudit);
  return audit != nullptr && std::strstr(*audit, "/libwavecheck_redirect.so") != nullptr;
}

// Python imports only the first sitecustomize.py. That of another run's wavecheck will do too.
bool starts_python_for_run(Strings environment) {
  constexpr char kFolder[] = "/wavecheck/python";
  const Strings path = find(environment, kPythonPath);
  const char* const folder = path != nullptr ? std::strstr(*path, kFolder) : nullptr;
  return folder != nullptr && folder + std::strlen(kFolder) == *path + std::strcspn(*path, ":");
}

// An empty WAVECHECK_SPOOL takes a child out of the run on purpose.
bool needs_restoring(Strings environment) {
  const Strings spool = find(environment, kSpool);
  if (spool == nullptr) return true;
  return std::strcmp(*spool, kSpool) != 0 &&
         !(is_audited(environment) && starts_python_for_run(environment));
}

template <class Start>
auto with_run_variables(Strings given, const Start& start) {
  if (!needs_restoring(given)) return start(given);
  const size_t size = count(given);
  auto** const whole =
      static_cast<char**>(alloca((size + count(run_variables) + 1) * sizeof(char*)));
  char** end = whole;
  for (size_t i = 0; i < size; ++i) *end++ = given[i];
  for (Strings variable = run_variables; *variable != nullptr; ++variable)
    if (find(given, *variable) == nullptr) *end++ = *variable;
  *end = nullptr;
  if (!is_audited(whole)) {
    char*& audit = whole[find(whole, kAudit) - whole];
    const size_t bytes = std::strlen(audit) + std::strlen(own_path()) + 2;
    char* const both = static_cast<char*>(alloca(bytes));
    std::snprintf(both, bytes, "%s:%s", audit, own_path());
    audit = both;
  }
  if (!starts_python_for_run(whole)) {
    char*& path = whole[find(whole, kPythonPath) - whole];
    const char* const ours = *find(run_variables, kPythonPath);
    const char* const theirs = path + std::strlen(kPythonPath);
    const size_t bytes = std::strlen(ours) + std::strlen(theirs) + 2;
    char* const both = static_cast<char*>(alloca(bytes));
    std::snprintf(both, bytes, "%s%s%s", ours, *theirs != '\0' ? ":" : "", theirs);
    path = both;
  }
  return start(whole);
}

// This module's own C library has another errno and another environ than the program's.
template <class Type>
Type* of_program(const char* name) {
  return reinterpret_cast<Type*>(dlsym(program, name));
}

char**& program_environment() {
  static char*** place = nullptr;
  if (place == nullptr) place = of_program<char**>("environ");
  return *place;
}

// The program's own function, for each that has a stand-in.
template <auto& kFunction>
decltype(&kFunction) original = nullptr;

int stand_in_execve(const char* path, Strings arguments, Strings environment) {
  return with_run_variables(
      environment, [&](Strings whole) { return original<execve>(path, arguments, whole); });
}

int stand_in_execvpe(const char* name, Strings arguments, Strings environment) {
  return with_run_variables(
      environment, [&](Strings whole) { return original<execvpe>(name, arguments, whole); });
}

int stand_in_fexecve(int file, Strings arguments, Strings environment) {
  return with_run_variables(
      environment, [&](Strings whole) { return original<fexecve>(file, arguments, whole); });
}

template <auto& kSpawn>
int stand_in_spawn(pid_t* id, const char* name, const posix_spawn_file_actions_t* actions,
                   const posix_spawnattr_t* attributes, Strings arguments, Strings environment) {
  return with_run_variables(environment, [&](Strings whole) {
    return original<kSpawn>(id, name, actions, attributes, arguments, whole);
  });
}

int execute(const char* function, const char* name, Strings arguments, Strings environment) {
  return with_run_variables(environment, [&](Strings whole) {
    return of_program<decltype(execve)>(function)(name, arguments, whole);
  });
}

int stand_in_execv(const char* path, Strings arguments) {
  if (!needs_restoring(program_environment())) return original<execv>(path, arguments);
  return execute("execve", path, arguments, program_environment());
}

int stand_in_execvp(const char* name, Strings arguments) {
  if (!needs_restoring(program_environment())) return original<execvp>(name, arguments);
  return execute("execvpe", name, arguments, program_environment());
}

enum class Listed { execl, execlp, execle };

template <Listed kForm>
int stand_in_listed(const char* name, char* first, ...) {
  va_list rest;
  size_t size = 1;
  va_start(rest, first);
  for (const char* word = first; word != nullptr; word = va_arg(rest, char*)) ++size;
  va_end(rest);
  auto** const arguments = static_cast<char**>(alloca(size * sizeof(char*)));
  arguments[0] = first;
  va_start(rest, first);
  for (size_t i = 1; i < size; ++i) arguments[i] = va_arg(rest, char*);
  const Strings environment =
      kForm == Listed::execle ? va_arg(rest, Strings) : program_environment();
  va_end(rest);
  return execute(kForm == Listed::execlp ? "execvpe" : "execve", name, arguments, environment);
}

// system and popen take no environment, and are never called after a vfork.
template <class Start>
auto with_run_variables_set(const Start& start) {
  char** const own = program_environment();
  if (!needs_restoring(own)) return start();
  return with_run_variables(own, [&](Strings whole) {
    program_environment() = const_cast<char**>(whole);
    const auto result = start();
    program_environment() = own;
    return result;
  });
}

int stand_in_system(const char* command) {
  return with_run_variables_set([&] { return original<system>(command); });
}

FILE* stand_in_popen(const char* command, const char* mode) {
  return with_run_variables_set([&] { return original<popen>(command, mode); });
}

template <class Function>
uintptr_t address_of(Function* function) {
  return reinterpret_cast<uintptr_t>(function);
}

template <auto& kFunction, class StandIn>
uintptr_t replace(uintptr_t function, StandIn* stand_in) {
  // NOLINTNEXTLINE(performance-no-int-to-ptr): the loader gives an integer
  original<kFunction> = reinterpret_cast<decltype(&kFunction)>(function);
  return address_of(stand_in);
}

}  // namespace

bool remember_environment() {
  if (const Strings spool = find(environ, kSpool); spool == nullptr || !std::strcmp(*spool, kSpool))
    return false;
  run_variables = static_cast<char**>(std::calloc(count(environ) + 4, sizeof(char*)));
  if (run_variables == nullptr) return false;
  char** end = run_variables;
  for (Strings entry = environ; *entry != nullptr; ++entry)
    if (starts_with(*entry, "WAVECHECK_") || starts_with(*entry, "GLIBC_TUNABLES="))
      *end++ = strdup(*entry);
  // Of these lists, only the run's own part comes back.
  const int folder = own_folder_length() - 1;
  return asprintf(end, "%s%s", kAudit, own_path()) > 0 &&
         asprintf(end + 1, "LD_LIBRARY_PATH=%.*s", folder, own_path()) > 0 &&
         asprintf(end + 2, "%s%.*s/python", kPythonPath, folder, own_path()) > 0;
}

void remember_program(link_map* object) { program = object; }

uintptr_t stand_in_for(const char* name, uintptr_t function) {
  const auto is = [&](const char* other) {
    return name[0] == other[0] && !std::strcmp(name, other);
  };
  if (is("execve")) return replace<execve>(function, stand_in_execve);
  if (is("execvpe")) return replace<execvpe>(function, stand_in_execvpe);
  if (is("fexecve")) return replace<fexecve>(function, stand_in_fexecve);
  if (is("execv")) return replace<execv>(function, stand_in_execv);
  if (is("execvp")) return replace<execvp>(function, stand_in_execvp);
  if (is("posix_spawn")) return replace<posix_spawn>(function, stand_in_spawn<posix_spawn>);
  if (is("posix_spawnp")) return replace<posix_spawnp>(function, stand_in_spawn<posix_spawnp>);
  if (is("system")) return replace<system>(function, stand_in_system);
  if (is("popen")) return replace<popen>(function, stand_in_popen);
  if (is("execl")) return address_of(stand_in_listed<Listed::execl>);
  if (is("execlp")) return address_of(stand_in_listed<Listed::execlp>);
  if (is("execle")) return address_of(stand_in_listed<Listed::execle>);
  return function;
}

}  // namespace wavecheck::redirect
