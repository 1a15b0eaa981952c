// wavecheck lint
#include "model/lint/lint.hpp"

#include <fmt/format.h>

#include <CLI/Config.hpp>
#include <CLI/Formatter.hpp>
#include <algorithm>
#include <filesystem>
#include <memory>
#include <set>
#include <stdexcept>

#include "cli/commands.hpp"
#include "cli/common/check_options.hpp"
#include "cli/common/terminal.hpp"
#include "model/finding/printer.hpp"
#include "model/finding/text.hpp"
#include "model/isa/link_inputs.hpp"
#include "model/target/unsupported.hpp"

namespace wavecheck::cli {
namespace {

using finding::printable;

struct LintRequest {
  std::vector<std::string> files;
  std::vector<std::string> archs;
  CheckOptions options;
};

// The targets that --arch names; by default, all.
std::vector<const Target*> targets_of(const LintRequest& request) {
  std::set<const Target*> named;
  for (const std::string& arch : request.archs)
    if (arch != "all") named.insert(&target_named(arch));
  const bool all = named.empty() || std::ranges::count(request.archs, "all") != 0;
  std::vector<const Target*> targets;
  for (const Target& target : all_targets())
    if (all || named.contains(&target)) targets.push_back(&target);
  return targets;
}

class Linter {
 public:
  explicit Linter(const LintRequest& request)
      : options_(request.options),
        archs_(request.archs),
        filter_(options_.filter()),
        targets_(targets_of(request)) {
    if (!selection_.contains(finding::Kind::missing_wait) &&
        !selection_.contains(finding::Kind::hazard))
      throw std::invalid_argument(
          "lint looks for missing-wait and hazard, and --check has neither");
  }

  void add_file(const std::string& path) {
    attempt(path, [&] {
      const isa::Bytes file = isa::map_file(path);
      if (isa::is_archive(file.span)) return add_archive(path);
      if (!add_image(file)) throw std::invalid_argument(isa::why_no_code(file.span, wanted()));
    });
  }

  [[nodiscard]] finding::Report report() const {
    finding::Report report = options_.report_of(finding::merge_duplicates(results_.findings));
    report.kernels = results_.kernels.size();
    report.instructions_linted = results_.instructions;
    for (const Target* target : checked_) report.targets.emplace_back(target->name);
    report.targets_not_run.assign(passed_over_.begin(), passed_over_.end());
    report.unsupported = unsupported_;
    for (const auto& [reason, count] : results_.unsupported)
      report.unsupported.push_back(
          fmt::format("{} ({} in all)", reason, finding::with_commas(count)));
    report.errors = errors_;
    for (const std::string& arch : archs_)
      if (report.unsupported.empty() && errors_.empty() && arch != "all" &&
          !checked_.contains(&target_named(arch)))
        report.errors.push_back(fmt::format("--arch {}: none of the files has code for it", arch));
    for (const std::string& pattern : options_.kernels)
      if (std::ranges::none_of(results_.kernels,
                               [&](auto& name) { return finding::matches(pattern, name); }))
        report.errors.push_back(fmt::format("--kernel '{}' fits none of the kernels", pattern));
    return report;
  }

 private:
  // A file that is refused does not keep the others from being checked. Returns false for one.
  template <class Check>
  bool attempt(const std::string& name, const Check& check) {
    try {
      check();
      return true;
    } catch (const Unsupported& error) {
      unsupported_.push_back(fmt::format("{}: {}", name, error.what()));
    } catch (const std::invalid_argument& error) {
      errors_.push_back(fmt::format("{}: {}", name, error.what()));
    }
    return false;
  }

  [[nodiscard]] std::string_view wanted() const {
    return targets_.size() == 1 ? targets_[0]->name : "any of the targets";
  }

  // Most libraries have members for the host alone.
  void add_archive(const std::string& path) {
    bool has_code = false, is_whole = true;
    isa::for_each_member(path, [&](const std::string& name, const isa::Bytes& member) {
      is_whole &=
          attempt(fmt::format("{}({})", path, name), [&] { has_code |= add_image(member); });
    });
    if (!has_code && is_whole)
      throw std::invalid_argument(fmt::format("none of its members has code for {}", wanted()));
  }

  // Returns whether it has code for any of the targets.
  bool add_image(const isa::Bytes& image) {
    if (isa::holds_bitcode(image.span))
      throw std::invalid_argument(
          "its code is bitcode, as with -fgpu-rdc or -flto, and becomes machine code only when it "
          "is linked; give the program or the shared library");
    const std::vector<std::string> ids = isa::target_ids_in(image.span);
    bool has_code = false;
    for (const Target* target : targets_) {
      if (std::ranges::none_of(ids, [&](auto& id) { return isa::runs_on(id, *target); })) continue;
      has_code = true;
      checked_.insert(target);
      for (const isa::Bytes& object : isa::code_objects_for(image, *target))
        lint::lint(*target, isa::CodeObject(object), selection_, filter_, results_);
    }
    for (const std::string& id : ids)
      if (std::ranges::none_of(targets_, [&](auto* target) { return isa::runs_on(id, *target); }))
        passed_over_.insert(id.substr(0, id.find(':')));
    return has_code;
  }

  const CheckOptions& options_;
  const std::vector<std::string>& archs_;
  check::Selection selection_ = options_.selection();
  finding::Filter filter_;
  std::vector<const Target*> targets_;
  std::set<const Target*> checked_;
  std::set<std::string> passed_over_;
  std::vector<std::string> unsupported_, errors_;
  lint::Results results_;
};

int status_of(const finding::Report& report) {
  if (!report.unsupported.empty()) return kUnsupported;
  if (!report.errors.empty()) return kBadInput;
  if (std::ranges::any_of(report.findings, [&](auto& found) { return report.fails_on(found); }))
    return kFindings;
  return report.checked_nothing() ? kNothingChecked : kClean;
}

int lint_files(const LintRequest& request) {
  request.options.begin({request.files.begin(), request.files.end()});
  Linter linter(request);
  for (const std::string& path : request.files) linter.add_file(path);

  finding::Report report = linter.report();
  report.subject = std::filesystem::path(request.files.front()).filename();
  report.status = status_of(report);
  finding::Printer printer(colour_for_errors());
  for (const finding::Finding& found : report.findings)
    fmt::print(stderr, "{}", printer.add(found));
  fmt::print(stderr, "{}", printer.finish());
  for (const std::string& gap : report.unsupported)
    fmt::print(stderr, "wavecheck: unsupported: {}\n", printable(gap));
  for (const std::string& error : report.errors)
    fmt::print(stderr, "wavecheck: error: {}\n", printable(error));
  fmt::print(stderr, "wavecheck: {}\n", finding::summary_of(report));
  request.options.write_reports(report);
  return report.status;
}

}  // namespace

void add_lint_command(CLI::App& app, int& status) {
  CLI::App* command =
      app.add_subcommand("lint", "Find missing waits and hazards in device code, with nothing run");
  const auto request = std::make_shared<LintRequest>();
  command
      ->add_option("FILE", request->files,
                   "Programs, libraries, object files, offload bundles or code objects")
      ->required();
  command->add_option("--arch", request->archs, "A target (default: each that FILE has code for)")
      ->allow_extra_args(false);
  request->options.add_to(*command);
  command->footer("Example: wavecheck lint --report lint.sarif libkernels.so");
  command->callback([request, &status] { status = lint_files(*request); });
}

}  // namespace wavecheck::cli
