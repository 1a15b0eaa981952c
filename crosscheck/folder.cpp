#include "crosscheck/folder.hpp"

#include "crosscheck/results.hpp"
#include "crosscheck/runner/wire.hpp"
#include "harness/parallel.hpp"
#include "toolchain/files.hpp"

namespace wavecheck::crosscheck {
namespace {

namespace fs = std::filesystem;

void write(const fs::path& path, std::string_view bytes) {
  toolchain::make_folder(path.parent_path());
  toolchain::write_file(path, bytes);
}

}  // namespace

void write_project(const fs::path& folder, const harness::Headers& kernels) {
  if (fs::exists(folder) && !(fs::is_directory(folder) && fs::is_empty(folder)))
    throw std::invalid_argument(folder.string() + " exists, and is no empty folder");
  const harness::Headers runner{
#include "runner_files.inc"
  };
  for (const auto& [path, text] : runner)
    write(folder / (path.ends_with("project.cmake") ? "CMakeLists.txt" : path), text);
  for (const auto& [path, text] : kernels) write(folder / path, text);
}

void write_cases(const fs::path& folder, std::span<const Trial> trials) {
  if (trials.empty()) return;
  const harness::Machine& card = *trials.front().on_card.machine;
  for (const auto& [module, text] : module_texts(trials, Side::card))
    write(folder / module_path(card, module), text);

  Writer writer;
  writer(harness::in_parallel(trials.size(), 0, [&](std::size_t i) {
    harness::Job job = trials[i].family->job(trials[i].on_card);
    return Record{description_of(trials[i]), trials[i].module, std::move(job.buffers),
                  std::move(job.launches)};
  }));
  write((folder / module_path(card, "")).replace_filename("cases.bin"), writer.bytes());
}

}  // namespace wavecheck::crosscheck
