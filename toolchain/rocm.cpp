#include "toolchain/rocm.hpp"

#include <algorithm>
#include <cstdlib>
#include <sstream>
#include <stdexcept>
#include <utility>

#include "toolchain/files.hpp"

namespace wavecheck::toolchain {
namespace {

namespace fs = std::filesystem;

constexpr const char* kVersionHeader = "include/hip/hip_version.h";

struct Choice {
  fs::path root;
  std::string made_by;  // for messages
};

Choice choose(const std::vector<std::string>& arguments) {
  for (auto argument = arguments.rbegin(); argument != arguments.rend(); ++argument) {
    if (argument->starts_with("--rocm-path="))
      return {argument->substr(argument->find('=') + 1), "--rocm-path"};
    if (*argument == "--rocm-path")
      return {argument == arguments.rbegin() ? "" : *(argument - 1), "--rocm-path"};
  }
  const char* variable = std::getenv("ROCM_PATH");
  if (variable != nullptr && *variable != '\0') return {variable, "ROCM_PATH"};
  for (const fs::path root : {WAVECHECK_ROCM_ROOT, "/opt/rocm"})
    if (fs::exists(root / kVersionHeader)) return {root, "the default ROCm"};
  throw std::invalid_argument(
      "HIP's headers are not installed: install libamdhip64-dev, or name a ROCm with --rocm-path "
      "or ROCM_PATH");
}

// 0 if the header does not define the macro as a number.
int value_of(const std::string& macro, const std::string& header) {
  std::istringstream words(header);
  int value = 0;
  for (std::string last, word; words >> word; last = word)
    if (last == "#define" && word == macro && words >> value) return value;
  return 0;
}

// The flags of lib/wavecheck/program.cfg are right for this one.
bool is_configured(const Rocm& rocm) {
  std::error_code absent;
  return fs::equivalent(rocm.root, WAVECHECK_ROCM_ROOT, absent);
}

bool suits_clang(const fs::path& bitcode, const std::vector<std::string>& processors) {
  const auto has_module = [&](std::string processor) {
    return fs::exists(bitcode / ("oclc_isa_version_" + processor.erase(0, 3) + ".bc"));
  };
  // Older libraries need __oclc_daz_opt, from a module that clang no longer links.
  return fs::exists(bitcode / "oclc_abi_version_600.bc") &&
         std::ranges::all_of(processors, has_module) &&
         read_file(bitcode / "ocml.bc").find("__oclc_daz_opt") == std::string::npos;
}

}  // namespace

Rocm find_rocm(const std::vector<std::string>& arguments) {
  const auto [root, made_by] = choose(arguments);
  if (root.empty()) throw std::invalid_argument(made_by + " needs a folder");
  const std::string subject = made_by + " is " + root.string();
  if (!fs::exists(root / kVersionHeader))
    throw std::invalid_argument(subject + ", which has no " + kVersionHeader);
  const std::string header = read_file(root / kVersionHeader);
  const Rocm rocm{fs::canonical(root), value_of("HIP_VERSION_MAJOR", header),
                  value_of("HIP_VERSION_MINOR", header)};
  if (rocm.major == 0)
    throw std::invalid_argument(subject + ", whose " + kVersionHeader + " gives no version");
  if (std::pair(rocm.major, rocm.minor) < std::pair(5, 2)) {
    throw std::invalid_argument(subject + ", which has HIP " + std::to_string(rocm.major) + "." +
                                std::to_string(rocm.minor) + "; wavecheck needs 5.2 or later");
  }
  return rocm;
}

std::vector<std::string> folder_options(const Rocm& rocm) {
  std::vector<std::string> options;
  // clang searches a ROCm's headers last, after another HIP's in /usr/include. That folder must
  // stay in its place, behind the C++ library's.
  if (rocm.root != "/usr") options = {"-isystem", rocm.root / "include"};
  if (is_configured(rocm)) return options;

  options.push_back("--rocm-path=" + rocm.root.string());
  // Without a version file, clang would assume HIP 3.5 and leave out its own wrapper.
  options.push_back("--hip-version=" + std::to_string(rocm.major) + "." +
                    std::to_string(rocm.minor));
  for (const char* folder : {"lib", "lib64", "lib/x86_64-linux-gnu"}) {
    const std::string libraries = rocm.root / folder;
    if (!fs::exists(libraries + "/libamdhip64.so")) continue;
    options.insert(options.end(), {"-L" + libraries, "-Xlinker", "-rpath", "-Xlinker", libraries});
    return options;
  }
  // A tree of headers alone: the drop-in library has the entry points of every version.
  options.push_back("-L" + support_directory().string());
  return options;
}

std::vector<std::string> device_library_options(const Rocm& rocm,
                                                const std::vector<std::string>& processors) {
  if (is_configured(rocm)) return {};
  for (const char* folder : {"amdgcn/bitcode", "lib/amdgcn/bitcode", "lib/llvm/amdgcn/bitcode"}) {
    const fs::path bitcode = rocm.root / folder;
    if (suits_clang(bitcode, processors)) {
      return {"--rocm-device-lib-path=" + bitcode.string(), "-mcode-object-version=6"};
    }
  }
  return {};
}

}  // namespace wavecheck::toolchain
