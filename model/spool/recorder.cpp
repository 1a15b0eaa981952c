#include "model/spool/recorder.hpp"

#include <sched.h>

#include <cstdio>
#include <functional>
#include <utility>

#include "model/spool/saving.hpp"

namespace wavecheck::spool {
namespace {

std::uint32_t usable_processors() {
  cpu_set_t processors;
  if (sched_getaffinity(0, sizeof processors, &processors) != 0) return kMaxThreads;
  return static_cast<std::uint32_t>(CPU_COUNT(&processors));
}

}  // namespace

Results results_of(const runtime::Device& device) {
  return {.findings = device.findings(),
          .approximate_instructions = device.approximate_instructions(),
          .profile = device.profile()};
}

Recorder::Launch::Launch(Recorder& recorder, const runtime::Kernel& kernel)
    : recorder_(recorder), kernel_(kernel) {
  resume();
  ProcessPage& page = recorder.writer_.page();
  ++page.launches;
  ++page.running;
}

void Recorder::Launch::resume() {
  const std::string& name = kernel_.display_name;
  if (recorder_.settings_.profile) recorder_.has_news_ = true;
  if (name == recorder_.latest_kernel_) return;
  recorder_.latest_kernel_ = name;
  store(recorder_.writer_.page().kernel, name);
  if (recorder_.kernels_.insert(name).second) {
    recorder_.writer_.append({.kernels = {name}});
    // It may bring approximate instructions. Asking after every launch would be slow.
    recorder_.has_news_ = true;
  }
}

Recorder::Launch::~Launch() { --recorder_.writer_.page().running; }

Recorder::Recorder(Settings settings) : settings_(std::move(settings)) {
  writer_.require_reachable();
}

runtime::Device::Options Recorder::device_options() {
  std::function<void(const finding::Coverage&)> on_coverage;
  if (settings_.coverage) on_coverage = std::bind_front(&Recorder::note_coverage, this);
  runtime::Device::Options options{
      .threads = settings_.threads != 0 ? settings_.threads : usable_processors(),
      .seed = settings_.seed,
      .checks = check::Selection::parse(settings_.checks),
      .filter = finding::Filter::from_text(settings_.filter),
      .on_finding =
          [this](const finding::Finding& found) {
            Results news;
            save_finding(found, news);
            writer_.append(news);
            has_news_ = true;
          },
      .profile = settings_.profile,
      .on_coverage = std::move(on_coverage)};
  saving_ = save_launches(settings_, writer_, options);
  return options;
}

// Counts alone can wait, so that a program of many launches does not write after each.
void Recorder::note_coverage(const finding::Coverage& lines) {
  finding::add(unsaved_coverage_, lines);
  if (finding::add(coverage_, lines)) save_coverage();
}

void Recorder::save_coverage() {
  if (!unsaved_coverage_.empty())
    writer_.append({.coverage = std::exchange(unsaved_coverage_, {})});
}

void Recorder::note_target(const Target& target) {
  writer_.append({.targets = {{writer_.program(), {std::string(target.name)}}}});
}

void Recorder::note_built_for(Names targets) {
  if (targets.empty()) return;
  writer_.append({.built_for = {{writer_.program(), std::move(targets)}}});
}

// The reader sums the counts, so a finding is written with those occurrences that are new.
void Recorder::save_finding(const finding::Finding& found, Results& news) {
  std::uint64_t& saved = saved_counts_[identity_of(found)];
  if (found.count <= saved) return;
  finding::Finding& written = news.findings.emplace_back(found);
  written.count -= std::exchange(saved, found.count);
  if (found.kind != finding::Kind::hang) return;
  written.suppressed = false;  // it has cut the program short, so nothing may hide it
  if (is_interrupted_)
    written.message = "the kernel was still running when the run was interrupted";
}

void Recorder::save(const Results& all) {
  Results news;
  for (const finding::Finding& found : all.findings) save_finding(found, news);
  if (all.approximate_instructions != saved_approximate_instructions_)
    news.approximate_instructions = saved_approximate_instructions_ = all.approximate_instructions;
  if (!news.findings.empty() || !news.approximate_instructions.empty()) writer_.append(news);
  if (!all.profile.empty()) writer_.replace(totals_number_, {.profile = all.profile});
  save_coverage();
}

void Recorder::save_news(const runtime::Device& device) {
  if (has_news_ && has_news_.exchange(false) && writer_.is_in_run()) save(results_of(device));
}

void Recorder::finish(const runtime::Device& device) {
  const Results results = results_of(device);
  if (writer_.is_in_run()) return save(results);
  for (const finding::Finding& found : results.findings) std::fputs(to_text(found).c_str(), stderr);
  std::fputs(notes_on(results).c_str(), stderr);
}

}  // namespace wavecheck::spool
