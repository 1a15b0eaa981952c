#include "cli/run/environment.hpp"

#include <fmt/core.h>

#include <cstdlib>
#include <fstream>
#include <stdexcept>

#include "toolchain/files.hpp"

namespace wavecheck::cli {

namespace fs = std::filesystem;

std::map<std::string, std::string> environment_for(const spool::Settings& settings) {
  const fs::path& directory = toolchain::support_directory();
  const fs::path redirect = directory / "libwavecheck_redirect.so";
  for (const fs::path& library : {directory / "libamdhip64.so", redirect}) {
    if (!fs::exists(library)) throw std::runtime_error(library.string() + " is missing");
  }
  if (directory.string().find_first_of(":;") != std::string::npos) {
    throw std::runtime_error("the loader cannot take a path with ':' or ';': " +
                             directory.string());
  }
  auto environment = settings.to_environment();
  const auto prepend = [&](const char* variable, const std::string& first) {
    const char* value = std::getenv(variable);
    const std::string rest = value != nullptr ? value : "";
    // A run within a run has it already.
    const bool has_it = (rest + ":").starts_with(first + ":");
    environment[variable] = has_it ? rest : rest.empty() ? first : first + ":" + rest;
  };
  prepend("LD_LIBRARY_PATH", directory);
  prepend("LD_AUDIT", redirect);
  // An audited process sizes its thread-local storage before it has seen its libraries.
  prepend("GLIBC_TUNABLES", "glibc.rtld.optional_static_tls=4096");
  prepend("PYTHONPATH", directory / "python");  // see python/sitecustomize.py
  // For rocminfo. Without a PATH the system's default applies, which this would hide.
  if (std::getenv("PATH") != nullptr) prepend("PATH", directory / "bin");
  return environment;
}

bool has_other_runtime(const toolchain::Descendant& process) {
  std::ifstream maps(fmt::format("/proc/{}/maps", process.id));
  // "BEGIN-END PERMISSIONS OFFSET DEVICE INODE PATH". A linker maps it too, but not to run it.
  for (std::string line; std::getline(maps, line);) {
    if (line.find("/libamdhip64") == line.npos || line.find(" r-xp ") == line.npos) continue;
    const fs::path folder = fs::path(line.substr(line.find('/'))).parent_path();
    std::error_code error;
    if (!fs::exists(folder / "libwavecheck_redirect.so", error))
      return !toolchain::was_started_with(process.id, "WAVECHECK_SPOOL=");
  }
  return false;
}

}  // namespace wavecheck::cli
