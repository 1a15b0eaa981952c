#include "cli/launch/save_options.hpp"

#include <fmt/core.h>

#include <CLI/Config.hpp>
#include <CLI/Formatter.hpp>

#include "cli/number_option.hpp"
#include "model/finding/text.hpp"
#include "model/saved/launch_file.hpp"

namespace wavecheck::cli {

void add_save_limits(CLI::App& command, saved::Quota& quota, CLI::Option* folder) {
  constexpr u64 kMostMebibytes = saved::kMostBlocks * saved::kBlockBytes >> 22;
  add_whole_number(command, "--save-count", quota.count, u64{1}, "The most launches to save")
      ->type_name("N")
      ->needs(folder);
  add_whole_number(command, "--save-skip", quota.skip, u64{0},
                   "Pass over the first so many of each process")
      ->type_name("N")
      ->needs(folder);
  const auto set_size = [&quota](const std::string& text) {
    quota.mebibytes =
        parse_number("--save-size", text, u64{1}, kMostMebibytes,
                     fmt::format("a number of MiB from 1 to {}", u64{kMostMebibytes}));
  };
  command
      .add_option_function<std::string>(
          "--save-size", set_size,
          fmt::format("The most memory of one launch, and the most that the files take together "
                      "(default: {})",
                      quota.mebibytes))
      ->type_name("MIB")
      ->needs(folder);
}

std::string saved_launches_text(const saved::Quota& quota) {
  const std::vector<std::filesystem::path> files = quota.files();
  if (files.empty()) return "saved no launch";
  std::string text =
      fmt::format("saved {}: {}", finding::counted(files.size(), "launch", "launches"),
                  finding::display_path(files.front()));
  if (files.size() > 1) text += " to " + files.back().filename().string();
  return finding::printable(text);
}

}  // namespace wavecheck::cli
