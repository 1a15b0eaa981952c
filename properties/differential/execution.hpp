// Builds kernels and runs them, on the host and on the model.
#pragma once

#include <filesystem>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "model/target/target.hpp"
#include "model/wave/base/cpu_level.hpp"
#include "properties/differential/kernel.hpp"

namespace wavecheck::differential {

// Kernels that share a translation unit, since starting the compiler costs as much as a kernel.
struct Batch {
  std::vector<Kernel> kernels;
  std::string input;
  bool flushing = false;  // -fgpu-flush-denormals-to-zero
};

// How the model is run. None of this may change a result.
struct Host {
  wave::CpuLevel cpu_level = wave::best_cpu_level();
  unsigned threads = 1;
  std::uint64_t schedule_seed = 0;
};

struct Result {
  std::string slots;
  std::string fault;  // findings, or why the kernel did not end
};

std::string source_of(const Batch& batch);

// What the lanes of a build can exchange, and so what its kernels mean on the host.
struct Lanes {
  unsigned wave_size;
  bool across_rows, row_share;  // the controls of DPP that only some targets have

  auto operator<=>(const Lanes&) const = default;
};

// The batch as a shared library. Undefined behaviour in it traps.
class HostBuild {
 public:
  explicit HostBuild(const Batch& batch);

  [[nodiscard]] std::vector<Result> run(Lanes lanes) const;

 private:
  const Batch& batch_;
  std::unique_ptr<void, int (*)(void*)> library_;
};

struct Build {
  const Target* target;
  unsigned level;               // of optimisation
  std::filesystem::path cache;  // keeps code objects between runs, unless empty
  unsigned wave_size = target->wave_size;

  [[nodiscard]] Lanes lanes() const;
  // "gfx1100", or "gfx1100-wave64".
  [[nodiscard]] std::string name() const;
};

// A code object; throws toolchain::CompileError.
std::string build_for(const Build& build, const Batch& batch);

std::vector<Result> run_on_model(const Target& target, const std::string& code_object,
                                 const Batch& batch, const Host& host = {});

enum class Nans { all_equal, by_bits };

struct Mismatch {
  std::string text;
  std::optional<unsigned> item;  // whose value differs
};

// The fault, or the first value that differs.
std::optional<Mismatch> compare(const Kernel& kernel, const Result& expected, const Result& actual,
                                Nans nans);

}  // namespace wavecheck::differential
