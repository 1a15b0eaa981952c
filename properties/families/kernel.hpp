// One compiled config of a family, to try problems on. Settings are written as `verify` takes them.
#pragma once

#include "harness/families/built_in.hpp"
#include "harness/model_runner.hpp"
#include "properties/support/catch.hpp"

namespace wavecheck::harness {

using test::contains;

// Later settings replace earlier ones.
inline Settings settings(std::string_view base, std::string_view changes = "") {
  return parse_settings(base).with(parse_settings(changes));
}

struct Kernel {
  Kernel(std::string_view name, std::string_view arch, Config chosen, std::int64_t wave_size = 0)
      : family(family_named(name)),
        machine(machine_for(target_named(arch), wave_size)),
        config(std::move(chosen)) {
    const std::optional<Refusal> refusal = family.refusal(config, machine);
    if (refusal) FAIL(refusal->reason);
    code_object = compile(family.headers, std::vector{family.text(config, machine)}, machine);
  }

  [[nodiscard]] Job job(const Problem& problem) const {
    return family.job({&machine, config, problem});
  }

  // "passes", or the report.
  [[nodiscard]] std::string on(const Problem& problem) const {
    const auto failure = check_case(family, {&machine, config, problem}, code_object);
    return failure ? failure->report : "passes";
  }

  const Family& family;
  const Machine& machine;
  Config config;
  std::string code_object;
};

}  // namespace wavecheck::harness
