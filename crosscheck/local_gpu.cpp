#include "crosscheck/local_gpu.hpp"

#include <dlfcn.h>
#include <fmt/core.h>

#include <array>
#include <thread>

#include "crosscheck/folder.hpp"
#include "model/finding/text.hpp"
#include "toolchain/files.hpp"
#include "toolchain/process.hpp"

namespace wavecheck::crosscheck {
namespace {

namespace fs = std::filesystem;

// Both runtimes answer 0 for success. Neither may be unloaded.
bool has_device(const std::string& library, const char* initialise, const char* count_devices) {
  void* const runtime = dlopen(library.c_str(), RTLD_LAZY | RTLD_LOCAL);
  if (runtime == nullptr) return false;
  const auto start = reinterpret_cast<int (*)(unsigned)>(dlsym(runtime, initialise));
  const auto count = reinterpret_cast<int (*)(int*)>(dlsym(runtime, count_devices));
  int devices = 0;
  return start != nullptr && count != nullptr && start(0) == 0 && count(&devices) == 0 &&
         devices > 0;
}

// The step stays in the terminal's process group, so that Ctrl-C reaches it.
void run_step(const std::vector<std::string>& command, const fs::path& folder) {
  const fs::path output = folder / "output.log", errors = folder / "errors.log";
  if (toolchain::Process({command}, {.output = output, .errors = errors}).wait().status != 0)
    throw std::invalid_argument(fmt::format("{} failed:\n{}{}", command.front(),
                                            toolchain::read_file(output),
                                            toolchain::read_file(errors)));
}

}  // namespace

std::optional<Vendor> find_gpu() {
  for (const std::string folder : {"", "/opt/rocm/lib/"})
    for (const char* version : {"", ".7", ".6", ".5"})
      if (has_device(folder + "libamdhip64.so" + version, "hipInit", "hipGetDeviceCount"))
        return Vendor::amd;
  if (has_device("libcuda.so.1", "cuInit", "cuDeviceGetCount")) return Vendor::nvidia;
  return std::nullopt;
}

void run_on_local_gpu(Vendor vendor, const Selection& selection, const harness::Headers& kernels,
                      const fs::path& results,
                      const std::function<void(const std::string&)>& on_step) {
  const toolchain::TemporaryDirectory directory;
  const fs::path &folder = directory.path(), build = folder / "build";
  const std::vector<std::string> configure{
      "cmake", "-S" + folder.string(), "-B" + build.string(),
      fmt::format("-DWAVECHECK_COMPILERS={}", vendor == Vendor::amd ? "hipcc" : "nvcc"),
      fmt::format("-DWAVECHECK_SPARE_HIPCC={};cc", fs::read_symlink("/proc/self/exe").string())};

  on_step("building the runner");
  write_project(folder, kernels);
  run_step(configure, folder);
  const std::string processor = toolchain::read_file(build / "processor.txt");
  const std::vector<Trial> trials =
      std::move(plan(selection, std::array{&machine_of_processor(processor)}).front());

  on_step("building the kernels for " + processor);
  write_cases(folder, trials);
  run_step(configure, folder);
  run_step({"cmake", "--build", build, "-j", std::to_string(std::thread::hardware_concurrency())},
           folder);
  on_step(fmt::format("running {} on the GPU", finding::counted(trials.size(), "case")));
  run_step({build / "runner", fs::absolute(results)}, folder);
}

}  // namespace wavecheck::crosscheck
