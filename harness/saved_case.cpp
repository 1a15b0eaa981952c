#include "harness/saved_case.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <stdexcept>

#include "model/finding/text.hpp"
#include "model/saved/launch_file.hpp"
#include "model/saved/saver.hpp"
#include "toolchain/files.hpp"
#include "toolchain/process.hpp"

namespace wavecheck::harness {

Outcome run_and_save(const Job& job, std::string_view code_object, const Target& target,
                     std::uint64_t schedule_seed, std::vector<saved::Launch>& launches) {
  saved::Saver saver(
      {.wants = [](const runtime::Kernel&) { return true; },
       .takes = [&](saved::Launch launch) { launches.push_back(std::move(launch)); }});
  return ModelRunner(code_object, target, schedule_seed, {}, &saver).run(job);
}

std::string point_at_mismatch(const Family& family, const Case& tested,
                              std::string_view code_object, const std::filesystem::path& stem) {
  const std::filesystem::path path = stem.string().append(saved::kExtension);
  const Job job = family.job(tested);
  std::vector<saved::Launch> launches;
  const Outcome outcome =
      run_and_save(job, code_object, *tested.machine->target, tested.schedule_seed, launches);
  const std::optional<WrongElement> wrong =
      first_wrong_element(job, outcome.buffers, family.expectations(tested, job));
  if (!wrong) return "";

  // The last launch to change that part of the buffer, or else the first that was given it.
  const saved::Launch* chosen = nullptr;
  const std::string& name = job.buffers[wrong->buffer].name;
  for (const saved::Launch& launch : launches) {
    const auto buffer = std::ranges::find(launch.buffers, name, &saved::Buffer::name);
    if (buffer == launch.buffers.end()) continue;
    if (chosen == nullptr || buffer->after.contains(wrong->offset / saved::kBlockBytes))
      chosen = &launch;
  }
  if (chosen == nullptr) return "";
  try {
    toolchain::make_folder(path.parent_path());
    save_launch(*chosen, path);
  } catch (const std::invalid_argument& error) {
    return fmt::format("the launch is not saved: {}\n", error.what());
  }
  return fmt::format("why: wavecheck why {} {} {}{}\n",
                     toolchain::shell_word(finding::display_path(path)),
                     toolchain::shell_word(name), wrong->offset,
                     wrong->format.empty() ? "" : fmt::format(" --as {}", wrong->format));
}

}  // namespace wavecheck::harness
