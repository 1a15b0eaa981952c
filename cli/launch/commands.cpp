// The options of `why` and `debug`.
#include "cli/commands.hpp"

#include <fmt/core.h>

#include <CLI/Config.hpp>
#include <CLI/Formatter.hpp>
#include <memory>

#include "cli/common/check_options.hpp"
#include "cli/debug/console.hpp"
#include "cli/debug/interpreter.hpp"
#include "cli/debug/request.hpp"
#include "cli/number_option.hpp"
#include "model/saved/launch_file.hpp"
#include "model/trace/explanation.hpp"
#include "model/trace/value_text.hpp"
#include "toolchain/files.hpp"

namespace wavecheck::cli {
namespace {

constexpr std::size_t kLongestScript = 1 << 20;

struct WhyOptions {
  std::string path, buffer, offset, format;
  CheckOptions checks;  // for its libraries
  trace::Question question;
  trace::Detail detail;
};

void explain(WhyOptions options) {
  trace::Question& question = options.question;
  if (!options.format.empty()) question.format = &trace::element_format_named(options.format);
  const i64 offset = debug::number_in(options.offset, -(i64{1} << 48), i64{1} << 48, "the offset");
  question.filter = options.checks.filter();
  const saved::Launch launch = saved::load_launch(options.path);
  const saved::Anchor anchor = anchor_named(anchors_of(launch), options.buffer);
  question.address =
      anchor.address_of(offset, question.format != nullptr ? trace::bytes_of(*question.format) : 1);
  fmt::print("{}", explain(trace::Inquiry(launch, question), anchor, options.detail));
}

struct DebugOptions {
  std::string path;
  CheckOptions checks;
  std::vector<debug::Script> scripts;
  bool is_batch = false;
};

void add_libraries(CLI::App& command, CheckOptions& checks, const char* description) {
  command.add_option("--library", checks.libraries, description)
      ->type_name("DIR")
      ->allow_extra_args(false);
}

}  // namespace

void add_why_command(CLI::App& app) {
  const auto options = std::make_shared<WhyOptions>();
  CLI::App& command =
      *app.add_subcommand("why", "Say where an element of a saved launch's result came from");
  command.add_option("FILE", options->path, "A *.launch")->type_name("")->required();
  command.add_option("BUFFER", options->buffer, "argN, counted from 0, or as findings name it")
      ->type_name("")
      ->required();
  command.add_option("OFFSET", options->offset, "In bytes")->type_name("")->required();
  command
      .add_option("--as", options->format, "The element's format (default: that of its arithmetic)")
      ->type_name("FORMAT");
  add_whole_number(command, "--depth", options->detail.depth, 1U,
                   "How many source lines to go back")
      ->type_name("N");
  add_whole_number(command, "--values", options->detail.values, 1U,
                   "How many values of each kind to show for a line")
      ->type_name("N");
  add_whole_number(command, "--limit", options->question.most_values, std::size_t{1},
                   "How many values to follow in all")
      ->type_name("N");
  command.add_flag("--stacks", options->detail.stacks, "Show what called each line");
  add_libraries(command, options->checks, "Fold the lines of code there into those of its callers");
  command.footer("Example: wavecheck why launches/0001-sum.launch arg0 20");
  command.callback([options] { explain(*options); });
}

void add_debug_command(CLI::App& app) {
  const auto options = std::make_shared<DebugOptions>();
  CLI::App& command =
      *app.add_subcommand("debug", "Step through a saved launch, forwards and back");
  command.add_option("FILE", options->path, "A *.launch")->type_name("")->required();
  const auto add_script = [&](const char* name, const char* type, const char* description,
                              auto read) {
    command
        .add_option_function<std::string>(
            name,
            [options, read](const std::string& text) { options->scripts.push_back(read(text)); },
            description)
        ->type_name(type)
        ->trigger_on_parse();
  };
  add_script("--ex", "COMMAND", "Carry this out first; may be repeated, and spelt -ex",
             [](const std::string& text) { return debug::Script{"", text}; });
  add_script("-x,--command", "FILE", "The same for each line of a file",
             [](const std::string& path) {
               return debug::Script{path, toolchain::read_file(path, kLongestScript)};
             });
  command.add_flag("--batch", options->is_batch, "Then leave");
  command.add_option("--check", options->checks.check, "What to look for (default: default)")
      ->type_name("default|all|none|KIND,...");
  command
      .add_option("--suppress", options->checks.suppression_files,
                  "Leave out the findings that this file describes")
      ->type_name("FILE")
      ->allow_extra_args(false);
  add_libraries(command, options->checks, "Step over the code there");
  command.footer(
      "Commands, from a terminal or on standard input:\n" + debug::command_list() +
      "\nExample: wavecheck debug 0001-sum.launch --batch -ex 'break 9' -ex run -ex 'print v1'");
  command.callback([options] {
    debug::debug_launch(options->path,
                        {.checks = options->checks.selection(), .filter = options->checks.filter()},
                        options->scripts, options->is_batch);
  });
}

}  // namespace wavecheck::cli
