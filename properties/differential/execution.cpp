#include "properties/differential/execution.hpp"

#include <dlfcn.h>
#include <fmt/core.h>
#include <unistd.h>

#include "model/finding/text.hpp"
#include "model/runtime/device.hpp"
#include "model/target/unsupported.hpp"
#include "toolchain/compiler.hpp"
#include "toolchain/files.hpp"

namespace wavecheck::differential {
namespace {

std::string kernel_name(std::size_t index) { return fmt::format("kernel{}", index); }

std::vector<std::string> common_flags() {
  return {"-std=c++20",
          "-w",
          "-fwrapv",
          "-fno-strict-aliasing",
          "-ffp-contract=off",
          "-fno-math-errno",
          "-I",
          WAVECHECK_PRELUDE_DIR};
}

std::string prelude_text() {
  const std::filesystem::path folder = WAVECHECK_PRELUDE_DIR;
  std::string text;
  for (const char* name : {"common.hpp", "device.hpp", "builtins.hpp"})
    text += toolchain::read_file(folder / name);
  return text;
}

std::string empty_slots(const Kernel& kernel) {
  std::string slots(kernel.slots.size() * kSlotBytes, '\0');
  return slots;
}

// The kernels make NaNs and infinities, and let DPP meet lanes that are off, as their twins on the
// host do.
bool is_meant(const finding::Finding& found) {
  return found.kind == finding::Kind::invalid_float ||
         (found.kind == finding::Kind::inactive_lane &&
          found.location.instruction.find("_dpp") != std::string::npos);
}

Result run_kernel(runtime::Device& device, const runtime::Kernel& code, const Kernel& kernel,
                  std::uint64_t input) {
  Result result{empty_slots(kernel)};
  const std::span bytes = std::as_writable_bytes(std::span(result.slots));
  const std::array arguments{input,
                             device.allocate(runtime::MemoryKind::device, bytes.size(), "out")};
  device.write(arguments[1], bytes);
  try {
    device.launch(code, {{kWorkgroups, 1, 1}, {kThreads, 1, 1}},
                  std::as_bytes(std::span(arguments)));
  } catch (const runtime::KernelAborted& aborted) {
    result.fault = fmt::format("{}\n", aborted.what());
  } catch (const Unsupported& unsupported) {
    result.fault = fmt::format("unsupported: {}\n", unsupported.what());
  }
  device.read(bytes, arguments[1]);
  device.free(arguments[1]);
  // The kernels are correct, so any other finding is a false alarm or the compiler's fault.
  for (const finding::Finding& found : device.take_findings())
    if (!found.suppressed && !is_meant(found)) result.fault += finding::to_text(found);
  return result;
}

}  // namespace

std::string source_of(const Batch& batch) {
  std::string text = fmt::format(
      "#define THREADS {}\n#define POOL_BYTES {}\n#define SLOT_BYTES {}\n{}#include "
      "\"common.hpp\"\n",
      kThreads, kPoolBytes, kSlotBytes, batch.flushing ? "#define FLUSH_DENORMALS\n" : "");
  for (std::size_t i = 0; i < batch.kernels.size(); ++i)
    text += source_of(batch.kernels[i], kernel_name(i));
  return text;
}

HostBuild::HostBuild(const Batch& batch) : batch_(batch), library_(nullptr, dlclose) {
  const toolchain::TemporaryDirectory directory;
  const std::string source = directory.path() / "kernels.cpp";
  const std::string library = directory.path() / "kernels.so";
  toolchain::write_file(source, source_of(batch));
  std::vector<std::string> line = common_flags();
  line.insert(line.begin(), WAVECHECK_HIP_CLANG);
  line.insert(line.end(),
              {"-O0", "-fsanitize=integer-divide-by-zero,shift,float-cast-overflow,bounds,builtin",
               "-fsanitize-trap=all", "-shared", "-fPIC", source, "-o", library, "-lm"});
  const toolchain::Captured compiler = toolchain::capture({line});
  if (compiler.status != 0) throw toolchain::CompileError(compiler.errors);
  library_.reset(dlopen(library.c_str(), RTLD_NOW));
  if (!library_) throw std::runtime_error(dlerror());
}

std::vector<Result> HostBuild::run(Lanes lanes) const {
  using Workgroup = void(const char* in, char* out, unsigned group, unsigned wave_size,
                         bool across_rows, bool row_share);
  std::vector<Result> results;
  for (const Kernel& kernel : batch_.kernels) {
    auto* workgroup =
        reinterpret_cast<Workgroup*>(dlsym(library_.get(), kernel_name(results.size()).c_str()));
    results.push_back({empty_slots(kernel)});
    for (unsigned group = 0; group < kWorkgroups; ++group)
      workgroup(batch_.input.data(), results.back().slots.data(), group, lanes.wave_size,
                lanes.across_rows, lanes.row_share);
  }
  return results;
}

Lanes Build::lanes() const {
  return {wave_size, target->major == 9, target->generation > Generation::cdna1};
}

std::string Build::name() const {
  return std::string(target->name) + (wave_size != target->wave_size ? "-wave64" : "");
}

std::string build_for(const Build& build, const Batch& batch) {
  const Target& target = *build.target;
  const unsigned level = build.level;
  const Lanes lanes = build.lanes();
  std::vector<std::string> flags = common_flags();
  flags.insert(flags.end(),
               {fmt::format("-O{}", level), fmt::format("-DWAVE={}", lanes.wave_size),
                fmt::format("-DACROSS_ROWS={}", lanes.across_rows),
                fmt::format("-DROW_SHARE={}", lanes.row_share), "-fno-crash-diagnostics"});
  if (lanes.wave_size != target.wave_size) flags.emplace_back("-mwavefrontsize64");
  // Float atomics are then instructions, and otherwise loops. Their operands are small integers.
  if (level % 2 == 1) flags.emplace_back("-munsafe-fp-atomics");
  if (batch.flushing) flags.emplace_back("-fgpu-flush-denormals-to-zero");
  if (level % 2 == 1 && target.vgprs() > 256) flags.emplace_back("-DFILL_FIRST_BANK");
  const std::string source = source_of(batch);
  const auto compile = [&] {
    return toolchain::compile_code_object(source, {std::string(target.name), flags});
  };
  if (build.cache.empty()) return compile();

  const std::filesystem::path kept =
      build.cache / fmt::format("{}-O{}-{:016x}.hsaco", build.name(), level,
                                std::hash<std::string>{}(prelude_text() + source));
  if (!std::filesystem::exists(kept)) {
    const std::string unfinished = fmt::format("{}.{}", kept.string(), getpid());
    toolchain::write_file(unfinished, compile());
    std::filesystem::rename(unfinished, kept);
  }
  return toolchain::read_file(kept);
}

std::vector<Result> run_on_model(const Target& target, const std::string& code_object,
                                 const Batch& batch, const Host& host) {
  runtime::Device device(
      target, {.threads = host.threads, .seed = host.schedule_seed, .cpu_level = host.cpu_level});
  device.set_stack_limit(16 * 1024);  // unoptimised frames are large
  runtime::Module& module = device.load_module(std::as_bytes(std::span(code_object)));
  const std::uint64_t input =
      device.allocate(runtime::MemoryKind::device, batch.input.size(), "in");
  device.write(input, std::as_bytes(std::span(batch.input)));
  std::vector<Result> results;
  for (const Kernel& kernel : batch.kernels) {
    const runtime::Kernel& code = *device.find_kernel(module, kernel_name(results.size()));
    results.push_back(run_kernel(device, code, kernel, input));
  }
  return results;
}

std::optional<Mismatch> compare(const Kernel& kernel, const Result& expected, const Result& actual,
                                Nans nans) {
  if (!actual.fault.empty()) return Mismatch{actual.fault};
  for (std::size_t slot = 0; slot < kernel.slots.size(); ++slot) {
    const Type type = kernel.slots[slot];
    const auto slot_of = [&](std::string_view slots) {
      return slots.substr(slot * kSlotBytes, kSlotBytes);
    };
    if (slot_of(expected.slots) == slot_of(actual.slots)) continue;
    for (unsigned i = 0; i < kSlotBytes / type.element().bytes(); ++i) {
      const std::uint64_t wanted = element_at(slot_of(expected.slots), type, i);
      const std::uint64_t got = element_at(slot_of(actual.slots), type, i);
      if (wanted == got) continue;
      if (nans == Nans::all_equal && is_nan(wanted, type.scalar()) && is_nan(got, type.scalar()))
        continue;
      return Mismatch{fmt::format("slot {} ({}), item {}, element {}: expected {:#x}, got {:#x}\n",
                                  slot, type.name(), i / type.width, i % type.width, wanted, got),
                      i / type.width % kItems};
    }
  }
  return std::nullopt;
}

}  // namespace wavecheck::differential
