#include "fuzz/subject/verdict.hpp"

#include <algorithm>

namespace wavecheck::fuzz {
namespace {

// One run may have thousands of findings, and each failure holds the run's report.
constexpr std::size_t kMostFindings = 64;

}  // namespace

const Failure* Verdict::find(const std::string& fault) const {
  const auto found = std::ranges::find(failures, fault, &Failure::fault);
  return found == failures.end() ? nullptr : &*found;
}

void Verdict::add(const Verdict& other) {
  if (outcome == Outcome::not_supported || other.outcome == Outcome::failed ||
      (other.outcome == Outcome::stopped && outcome != Outcome::failed))
    outcome = other.outcome;
  for (const Failure& failure : other.failures)
    if (find(failure.fault()) == nullptr) failures.push_back(failure);
  if (reason.empty()) reason = other.reason;
  // The problems of a config run the same kernels.
  const std::uint64_t kernels = std::max(checked.kernels, other.checked.kernels);
  fuzz::add(checked, other.checked);
  checked.kernels = kernels;
  runs_not_supported += other.runs_not_supported;
}

// Each further hang would take as long as the first.
bool Verdict::is_settled(const Failure* like) const {
  return outcome == Outcome::stopped ||
         find(std::string(name_of(finding::Kind::hang))) != nullptr ||
         (like != nullptr && find(like->fault()) != nullptr);
}

void add(finding::Report& total, const finding::Report& more) {
  total.launches += more.launches;
  total.kernels += more.kernels;
  for (const auto& [rule, count] : more.suppressed) total.suppressed[rule] += count;
  for (const std::string& name : more.approximate_instructions)
    if (std::ranges::count(total.approximate_instructions, name) == 0)
      total.approximate_instructions.push_back(name);
  if (more.findings.empty()) return;
  total.findings.insert(total.findings.end(), more.findings.begin(), more.findings.end());
  total.findings = finding::merge_duplicates(total.findings);
}

Verdict verdict_of(const Trial& trial, Observation seen, const Identify& identify) {
  Verdict verdict{.checked = std::move(seen.checked)};
  if (!seen.text.empty() && !seen.text.ends_with('\n')) seen.text += '\n';
  std::vector<finding::Finding> warnings;
  for (const finding::Finding& found : verdict.checked.findings) {
    if (!verdict.checked.fails_on(found)) {
      warnings.push_back(found);
      continue;
    }
    // A hang is reported wherever the waves happen to be.
    const bool is_hang = found.kind == finding::Kind::hang;
    Failure failure{trial, std::string(name_of(found.kind)), seen.text,
                    is_hang ? "" : identify(found), found.location.source};
    if (verdict.find(failure.fault()) != nullptr) continue;
    if (!is_hang && verdict.failures.size() >= kMostFindings) continue;
    // A long report is cut, and must still show this finding.
    if (seen.text.find(found.message) == std::string::npos) failure.report += to_text(found);
    verdict.failures.push_back(std::move(failure));
  }
  verdict.checked.findings = std::move(warnings);
  if (!seen.other_kind.empty()) verdict.failures.push_back({trial, seen.other_kind, seen.text});

  for (Failure& failure : verdict.failures)
    for (const Failure& other : verdict.failures) failure.faults_of_run.push_back(other.fault());
  if (!verdict.failures.empty()) verdict.outcome = Verdict::Outcome::failed;
  return verdict;
}

Verdict failure_of(const Trial& trial, const std::string& kind, std::string text) {
  return verdict_of(trial, {.other_kind = kind, .text = std::move(text)}, {});
}

}  // namespace wavecheck::fuzz
