#include "crosscheck/results.hpp"

#include <fmt/core.h>
#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/Base64.h>
#include <llvm/Support/SHA256.h>

#include "crosscheck/runner/wire.hpp"
#include "fuzz/space/json_file.hpp"
#include "harness/parallel.hpp"
#include "model/finding/text.hpp"

namespace wavecheck::crosscheck {
namespace {

using fuzz::Json;
using fuzz::JsonPlace;

constexpr std::size_t kMostBytes = std::size_t{1} << 30;
constexpr const char* kOtherKernels =
    "these results are from other kernel sources; name those with --kernels, or take any with "
    "--any-kernels";

std::string bytes_at(const JsonPlace& place) {
  std::vector<char> bytes;
  if (llvm::Error error = llvm::decodeBase64(place.text(), bytes))
    place.reject(llvm::toString(std::move(error)));
  return {bytes.begin(), bytes.end()};
}

std::size_t index_at(const JsonPlace& place, std::size_t count) {
  const auto index = static_cast<std::size_t>(place.integer());
  if (index >= count) place.reject(fmt::format("this must be from 0 to {}", count - 1));
  return index;
}

// What `make` throws is said of this place.
template <class Make>
decltype(auto) made_at(const JsonPlace& place, const Make& make) {
  try {
    return make();
  } catch (const std::invalid_argument& error) {
    place.reject(error.what());
  }
}

Trial trial_at(const JsonPlace& result, const harness::Machine& card) {
  const JsonPlace place = result["case"];
  place.allow_only({"family", "arch", "config", "problem", "seed"});
  const std::string family = place["family"].text(), arch = place["arch"].text();
  Trial trial{.on_card = {&card, place["config"].settings(), place["problem"].settings(),
                          place["seed"].unsigned_integer()},
              .module = result["module"].text()};
  made_at(place, [&] {
    trial.family = &family_named(family);
    trial.target = &target_named(arch);
    if (card.target != nullptr && card.target != trial.target)
      throw std::invalid_argument(fmt::format("the card is a {}, not a {}", card.name, arch));
    for (const harness::Case& tested : {trial.on_card, trial.on_model()})
      if (const auto refusal = trial.family->refusal(tested.config, *tested.machine))
        throw std::invalid_argument(
            fmt::format("the config breaks the rule {}: {}", refusal->rule, refusal->reason));
  });
  return trial;
}

CardRun run_at(const JsonPlace& result, const Trial& trial, bool checks_launches) {
  result.allow_only({"case", "module", "buffers", "launches", "changed", "fault", "skipped"});
  const harness::Job job = made_at(result, [&] { return trial.family->job(trial.on_card); });
  if (result["buffers"].text() != fingerprint_of(job.buffers))
    result.reject("these results are from other cases: the card had other data than this one has");
  const bool same_launches = result["launches"].text() == fingerprint_of(job.launches);
  if (!same_launches && checks_launches) result["launches"].reject(kOtherKernels);
  if (!same_launches && trial.on_card.machine->target != nullptr)
    result["launches"].reject(
        "the card's code was launched otherwise than this wavecheck would, so the model cannot run "
        "it; use the release that exported the folder");

  if (result.has("fault")) return {.fault = finding::printable(result["fault"].text())};
  if (result.has("skipped")) return {.skipped = finding::printable(result["skipped"].text())};
  CardRun run;
  for (const JsonPlace& change : result["changed"].elements()) {
    const std::vector<JsonPlace> parts = change.elements();
    if (parts.size() != 3) change.reject("this must be a buffer, a piece and its bytes");
    const std::size_t buffer = index_at(parts[0], job.buffers.size());
    const auto& pieces = job.buffers[buffer].pieces;
    const std::size_t piece = index_at(parts[1], pieces.size());
    run.changes.push_back({buffer, piece, bytes_at(parts[2])});
    if (run.changes.back().bytes.size() != pieces[piece].bytes.size())
      parts[2].reject(fmt::format("this must have {} bytes", pieces[piece].bytes.size()));
  }
  return run;
}

void require_sources(const JsonPlace& recorded, const Results& results, harness::Headers sources) {
  for (auto& [module, text] : module_texts(results.trials, Side::card))
    sources[module_path(*results.card, module)] = std::move(text);
  for (const auto& [path, text] : sources) {
    const std::string hash =
        llvm::toHex(llvm::SHA256::hash(llvm::arrayRefFromStringRef(text)), true);
    if (!recorded.has(path) || recorded[path].text() != hash)
      recorded.reject(fmt::format("{} differs: {}", path, kOtherKernels));
  }
}

}  // namespace

std::vector<harness::Buffer> CardRun::buffers_after(const harness::Job& job) const {
  std::vector<harness::Buffer> buffers = job.buffers;
  for (const auto& [buffer, piece, bytes] : changes)
    std::ranges::copy(std::as_bytes(std::span(bytes)), buffers[buffer].pieces[piece].bytes.begin());
  return buffers;
}

std::string description_of(const Trial& trial) {
  return finding::dump(fuzz::Json{{"family", trial.family->name},
                                  {"arch", trial.target->name},
                                  {"config", fuzz::json_of(trial.on_card.config)},
                                  {"problem", fuzz::json_of(trial.on_card.problem)},
                                  {"seed", trial.on_card.schedule_seed}});
}

Results read_results(const std::filesystem::path& path, const harness::Headers* kernels) {
  const Json json = fuzz::read_json(path, kMostBytes);
  const JsonPlace root(json, path);
  if (!json.is_object() || json.value("format", Json()) != "wavecheck-results")
    root.reject("these are no results of a runner");
  if (const std::int64_t version = root["version"].integer(); version != kResultsVersion)
    root["version"].reject(
        fmt::format("this wavecheck reads version {}, not {}", kResultsVersion, version));
  root.allow_only({"format", "version", "device", "driver", "processor", "compiler", "sources",
                   "code", "count", "cases"});

  const auto text = [&](const char* key) { return finding::printable(root[key].text()); };
  Results results{text("device"), text("processor"), text("driver"), text("compiler")};
  results.card = &machine_of_processor(results.processor);
  const std::vector<JsonPlace> cases = root["cases"].elements();
  if (cases.empty() || root["count"].integer() != std::ssize(cases))
    root["cases"].reject(fmt::format("the results are not whole: they have {} of {} cases",
                                     cases.size(), root["count"].integer()));
  for (const JsonPlace& result : cases) {
    const Trial& trial = results.trials.emplace_back(trial_at(result, *results.card));
    if (results.card->target != nullptr && !results.code.contains(trial.module))
      results.code[trial.module] = bytes_at(root["code"][trial.module]);
  }
  results.runs = harness::in_parallel(cases.size(), 0, [&](std::size_t i) {
    return run_at(cases[i], results.trials[i], kernels != nullptr);
  });
  if (kernels != nullptr) require_sources(root["sources"], results, *kernels);
  return results;
}

}  // namespace wavecheck::crosscheck
