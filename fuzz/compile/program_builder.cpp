#include "fuzz/compile/program_builder.hpp"

#include <unistd.h>

#include <algorithm>
#include <cstdio>
#include <sstream>

#include "fuzz/compile/language.hpp"
#include "fuzz/compile/macros.hpp"
#include "toolchain/bounds_checks.hpp"

namespace wavecheck::fuzz {
namespace {

namespace fs = std::filesystem;
using harness::Config;

Recipe in_our_language(Recipe recipe) {
  refuse_other_languages(recipe.source);
  return recipe;
}

// The source, and more sources, objects and response files among the arguments.
Files files_named_by(const Recipe& recipe) {
  Files files{recipe.source};
  for (const std::string& argument : recipe.arguments)
    if (std::error_code none; fs::is_regular_file(argument.substr(argument.starts_with('@')), none))
      files.insert(argument.substr(argument.starts_with('@')));
  return files;
}

}  // namespace

// Other errors often follow from a failed assertion, so one is enough.
bool Build::fails_an_assertion() const {
  return program.empty() && diagnostics.find(" error: static assertion failed") != diagnostics.npos;
}

ProgramBuilder::ProgramBuilder(Recipe recipe, CacheOptions cache, bool many_configs)
    : compiler_(in_our_language(std::move(recipe))),
      setup_(compiler_.ask_for_setup()),
      fingerprints_(setup_.include_folders),
      cache_(std::move(cache)),
      uses_header_(many_configs) {}

// An entry is the fingerprint, the inputs and an empty name, and the diagnostics, each ended by a
// zero byte; and then the program.
void ProgramBuilder::keep(const std::string& key, const Build& build, const Files& inputs) {
  std::string entry = fingerprints_.of(inputs) + '\0';
  for (const std::string& file : inputs) entry.append(file) += '\0';
  entry.append(1, '\0').append(build.diagnostics.c_str()).append(1, '\0').append(build.program);
  if (fingerprints_.vouches_for(inputs)) cache_.put({&key, 1}, entry);
}

std::optional<Build> ProgramBuilder::find(const std::string& key) {
  const std::optional<std::string> entry = cache_.find(key);
  if (!entry) return std::nullopt;
  std::istringstream fields(*entry);
  std::string fingerprint;
  std::getline(fields, fingerprint, '\0');
  Files inputs;
  for (std::string file; std::getline(fields, file, '\0') && !file.empty();) inputs.insert(file);
  if (fingerprints_.of(inputs) != fingerprint) return std::nullopt;
  Build build{.from_cache = true};
  std::getline(fields, build.diagnostics, '\0');
  build.program = entry->substr(static_cast<std::size_t>(fields.tellg()));
  return build;
}

const PrecompiledHeader* ProgramBuilder::header_for(const Config& config,
                                                    const std::stop_token& stop) {
  if (!uses_header_) return nullptr;
  std::call_once(precompiled_, [&] {
    header_config_ = config;
    header_ = precompile(compiler_, setup_, config, stop);
  });
  // A saved case may have other parameters than the space. The header also fits no source that has
  // been edited since.
  const bool fits = header_ &&
                    std::ranges::equal(config.entries(), header_config_.entries(), {},
                                       &Config::Entry::name, &Config::Entry::name) &&
                    fingerprints_.vouches_for({compiler_.recipe().source});
  return fits ? &*header_ : nullptr;
}

Build ProgramBuilder::compile(const Config& config, const PrecompiledHeader* header, Files& inputs,
                              const std::stop_token& stop, Arguments arguments) const {
  static std::atomic<unsigned> builds = 0;
  const fs::path folder = compiler_.scratch() / ("build-" + std::to_string(builds++));
  write_stand_ins(config, setup_.hip_headers, folder / "include");
  toolchain::write_file(folder / "parameters.h", macros_for(config));
  if (header != nullptr) {
    arguments.insert(arguments.end(), header->arguments.begin(), header->arguments.end());
    inputs.insert(header->inputs.begin(), header->inputs.end());
  }
  arguments.insert(arguments.end(),
                   {"-include", folder / "parameters.h", "-I", folder / "include"});
  const toolchain::Captured ran = compiler_.compile(arguments, compiler_.recipe().source,
                                                    {"-o", folder / "program"}, stop, &inputs);
  Build build{.diagnostics = ran.errors};
  if (ran.status == 0) {
    if (access((folder / "program").c_str(), X_OK) != 0)
      throw std::invalid_argument("with these arguments the compiler makes no program");
    build.program = toolchain::read_file(folder / "program");
  }
  fs::remove_all(folder);
  return build;
}

Build ProgramBuilder::build(const Config& config, const std::stop_token& stop) {
  Build build = find_or_compile(config, stop);
  if (build.diagnostics.starts_with(toolchain::kBuiltWithoutChecks))
    std::call_once(warned_, [] { std::fputs(toolchain::kBuiltWithoutChecks, stderr); });
  return build;
}

Build ProgramBuilder::find_or_compile(const Config& config, const std::stop_token& stop) {
  const std::string key = WAVECHECK_VERSION + setup_.description +
                          compiler_.recipe().source.string() + macros_for(config);
  if (std::optional<Build> cached = find(key)) return std::move(*cached);

  Files inputs = files_named_by(compiler_.recipe());
  const PrecompiledHeader* header = header_for(config, stop);
  Build build = compile(config, header, inputs, stop);
  // No config is to fail for the precompiled header's sake.
  if (header != nullptr && build.program.empty() && !build.fails_an_assertion() &&
      !stop.stop_requested()) {
    build = compile(config, nullptr, inputs, stop);
    if (!build.program.empty()) uses_header_ = false;
  }
  if (build.program.empty() && toolchain::checks_may_have_caused(build.diagnostics)) {
    build = compile(config, nullptr, inputs, stop, {toolchain::kExactCode});
    if (!build.program.empty()) build.diagnostics.insert(0, toolchain::kBuiltWithoutChecks);
  }
  if (stop.stop_requested()) return {};
  refuse_redefinitions(config, build.diagnostics);
  refuse_cuda(compiler_.recipe().source, build.diagnostics);
  // An error that names no line may be the machine's: a full disk, or too little memory. A missing
  // header is in no fingerprint if a macro names it.
  const bool error_will_last = first_error_in(build.diagnostics) &&
                               build.diagnostics.find("file not found") == std::string::npos;
  if (!build.program.empty() || error_will_last) keep(key, build, inputs);
  return build;
}

std::string ProgramBuilder::whole_text(const std::stop_token& stop) const {
  const toolchain::Captured ran = compiler_.compile(
      {}, compiler_.recipe().source, {"--cuda-host-only", "-E", "-frewrite-includes"}, stop);
  const bool is_whole = ran.errors.find("fatal error") == std::string::npos;
  return is_whole && !stop.stop_requested() ? ran.output : "";
}

}  // namespace wavecheck::fuzz
