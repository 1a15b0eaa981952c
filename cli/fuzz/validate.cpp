#include <fmt/core.h>

#include <memory>

#include "cli/commands.hpp"
#include "cli/fuzz/space_options.hpp"
#include "cli/number_option.hpp"
#include "fuzz/space/upstream_rules.hpp"
#include "fuzz/space/validation.hpp"
#include "harness/families/built_in.hpp"
#include "model/finding/text.hpp"

namespace wavecheck::cli {
namespace {

using fuzz::UpstreamRules;

// A space larger than the first is sampled, with as many configs as the second.
constexpr std::uint64_t kMostListed = 100'000'000, kUsualSample = 100'000;

struct ValidateOptions {
  SpaceOptions space;
  std::string rules = "default";
  bool json = false, summary = false;
  std::uint64_t sample = 0, seed = 1;
};

// The original knows other types than our kernel does, and takes any target.
void check_for_upstream(fuzz::SpaceFile file, const harness::Family& family) {
  if (family.name != "pooling")
    throw std::invalid_argument("the upstream rules are those of pooling");
  for (const char* parameter : {"dtype", "out_dtype"}) {
    const fuzz::Axis* axis = file.space.find(parameter);
    if (axis == nullptr) continue;
    for (std::uint64_t i = 0; i < axis->size(); ++i)
      if (const std::string name = harness::to_text((*axis)[i]); !UpstreamRules::knows_dtype(name))
        throw std::invalid_argument(fmt::format("{}: {}: the upstream rules know no type '{}'",
                                                file.name, parameter, name));
    file.space.put({parameter, {"fp32"}});
  }
  fuzz::check_words(file, family, harness::machine_for(all_targets().front()));
}

void validate(const ValidateOptions& options) {
  const harness::Family& family = harness::family_named(options.space.family);
  std::vector<std::string> ignored;
  fuzz::SpaceFile file = space_of(options.space, family, ignored);

  using enum fuzz::Validation::Lines;
  fuzz::Validation validation{.family = family.name,
                              .lines = options.summary ? none
                                       : options.json  ? json
                                                       : text,
                              .seed = options.seed};
  if (options.rules == "default") {
    const harness::Machine& machine = harness::machine_for(target_named(options.space.arch));
    fuzz::check_words(file, family, machine);
    validation.rules = [&](const harness::Config& config) {
      return family.refusal(config, machine);
    };
  } else {
    check_for_upstream(file, family);
    validation.rules =
        UpstreamRules(options.space.arch, options.rules == "upstream" ? UpstreamRules::Mode::full
                                                                      : UpstreamRules::Mode::fast);
  }

  if (!file.constraints.empty()) {
    file.constraints.bind(target_named(options.space.arch), file.space.names());
    validation.rules = [&file, rules = validation.rules](const harness::Config& config) {
      const std::optional<harness::Refusal> refusal = file.constraints.refusal(config);
      return refusal ? refusal : rules(config);
    };
  }

  const std::optional<std::uint64_t> count = file.space.count();
  if (options.sample != 0 || !count || *count > kMostListed) {
    validation.sample = options.sample != 0 ? options.sample : kUsualSample;
    fmt::print(stderr, "wavecheck: note: the space has {}; this is a random sample of {}\n",
               file.space.count_text(), finding::with_commas(*validation.sample));
  }
  const fuzz::Verdicts verdicts = fuzz::validate(file.space, validation, stdout);
  fmt::print(options.json ? stderr : stdout, "{}", fuzz::summary_of(verdicts));
}

}  // namespace

void add_validate_command(CLI::App& app) {
  const auto options = std::make_shared<ValidateOptions>();
  CLI::App* command = app.add_subcommand(
      "validate", "Say which configs of a space are valid, and why not, without compiling");
  command
      ->add_option("CONFIG", options->space.source, "A tile_engine JSON file, or a kernel's name")
      ->type_name("")
      ->required();
  command->add_option("--family", options->space.family, "Whose parameters these are")
      ->type_name("F")
      ->required();
  command->add_option("--arch", options->space.arch, "The target")->type_name("A")->required();
  command->add_option("--dtype", options->space.dtypes, "The type of the input; may be repeated")
      ->type_name("T")
      ->allow_extra_args(false);
  command
      ->add_option("--out-dtype", options->space.out_dtypes,
                   "The type of the output; may be repeated")
      ->type_name("T")
      ->allow_extra_args(false);
  command
      ->add_option("--rules", options->rules,
                   "Ours, or those of Composable Kernel's pooling validator")
      ->check(CLI::IsMember({"default", "upstream", "upstream-fast"}));
  CLI::Option* json = command->add_flag("--json", options->json,
                                        "One object a line; the summary goes to standard error");
  command->add_flag("--summary", options->summary, "Only count the verdicts")->excludes(json);
  add_whole_number(*command, "--sample", options->sample, std::uint64_t{1}, "")
      ->description("Judge this many configs, drawn at random")
      ->type_name("N");
  add_whole_number(*command, "--seed", options->seed, std::uint64_t{0}, "Chooses the sample")
      ->type_name("S");
  command->footer(
      "Example: wavecheck validate default_config.json --family pooling --arch gfx942 --dtype "
      "fp16");
  command->callback([options] { validate(*options); });
}

}  // namespace wavecheck::cli
