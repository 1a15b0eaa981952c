// `record`, which saves the launches that a program makes on a real card.
#include <fmt/core.h>

#include <CLI/Config.hpp>
#include <CLI/Formatter.hpp>
#include <csignal>
#include <cstdlib>
#include <memory>

#include "cli/commands.hpp"
#include "cli/launch/save_options.hpp"
#include "crosscheck/card/environment.hpp"
#include "model/finding/filter.hpp"
#include "toolchain/files.hpp"
#include "toolchain/process.hpp"

namespace wavecheck::cli {
namespace {

struct RecordOptions {
  std::string folder;
  std::vector<std::string> kernels;
  saved::Quota quota;
};

std::string preloaded_libraries() {
  const std::filesystem::path library = toolchain::support_directory() / "libwavecheck_record.so";
  if (!exists(library)) throw std::runtime_error(library.string() + " is missing");
  if (library.string().find_first_of(": ") != std::string::npos)
    throw std::runtime_error("the loader cannot preload a path with ':' or ' ': " +
                             library.string());
  const char* others = std::getenv("LD_PRELOAD");
  return (others != nullptr && *others != '\0' ? others + std::string(":") : "") + library.string();
}

int record(RecordOptions options, const std::vector<std::string>& passed_on) {
  if (passed_on.size() < 2)
    throw std::invalid_argument(
        "no program to run; usage: wavecheck record DIR -- PROGRAM ARGS...");
  finding::Filter filter;
  for (const std::string& pattern : options.kernels) filter.add_kernel(pattern);
  toolchain::find_program(passed_on[1]);
  options.quota.begin(options.folder);

  const toolchain::Process program({{passed_on.begin() + 1, passed_on.end()},
                                    {{"LD_PRELOAD", preloaded_libraries()},
                                     {card::kQuotaVariable, options.quota.to_text()},
                                     {card::kFilterVariable, filter.to_text()}}},
                                   {});
  // The terminal sends it to the program too, and what was saved until then is still to be told.
  std::signal(SIGINT, SIG_IGN);
  const int status = program.wait().status;
  fmt::print(stderr, "wavecheck: {}\n", saved_launches_text(options.quota));
  return status != 0 ? status : options.quota.files().empty() ? kNothingChecked : kClean;
}

}  // namespace

void add_record_command(CLI::App& app, const std::vector<std::string>& passed_on, int& status) {
  const auto options = std::make_shared<RecordOptions>();
  CLI::App& command =
      *app.add_subcommand("record", "Save the launches that a program makes on a real AMD card");
  CLI::Option* folder = command.add_option("DIR", options->folder, "Gets a *.launch for each")
                            ->type_name("")
                            ->required();
  command
      .add_option("--kernel", options->kernels,
                  "Only the kernels whose names fit; '*' stands for any text")
      ->type_name("PATTERN")
      ->allow_extra_args(false);
  add_save_limits(command, options->quota, folder);
  command.footer(
      "The program and its arguments follow '--'. This has not yet met an AMD card.\n\n"
      "Example: wavecheck record launches --kernel '*attention*' -- python3 model.py");
  command.callback([options, &passed_on, &status] { status = record(*options, passed_on); });
}

}  // namespace wavecheck::cli
