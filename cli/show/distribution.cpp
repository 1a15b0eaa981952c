#include <optional>

#include "cli/show/arguments.hpp"
#include "cli/show/report.hpp"
#include "cli/show/tile_views.hpp"
#include "model/layout/tile/encoding_text.hpp"

namespace wavecheck::cli::show {
namespace {

using layout::Distribution;
using layout::Holder;

Distribution derived(const DistributionRequest& request, const CommonOptions& common) {
  Distribution result = distribution_from(request.source, common);
  if (!request.embed.empty())
    result =
        about("--embed", [&] { return embed(result, distribution_from(request.embed, common)); });
  if (!request.reduce.empty()) result = reduce(result, integers("--reduce", request.reduce));
  return request.transpose ? transposed(result) : result;
}

// What makes a valid encoding unfit for a kernel.
std::optional<std::string> misfit(const Distribution& distribution, const CommonOptions& common) {
  const std::size_t ps = distribution.encoding().p.size();
  if (ps != 1 && ps != 2)
    return fmt::format("a kernel's distribution has 1 or 2 Ps, but this has {}", ps);
  const std::int64_t lanes = distribution.lanes();
  const bool takes_both = common.arch.empty() || target_of(common).has_both_wave_sizes;
  if (takes_both ? lanes == 32 || lanes == 64 : lanes == target_of(common).wave_size)
    return std::nullopt;
  return fmt::format("the last P has {} lanes, but a wave has {}", lanes,
                     takes_both ? "32 or 64" : std::to_string(target_of(common).wave_size));
}

void describe(Report& report, const Distribution& distribution) {
  report.fact("shape", distribution.lengths());
  report.fact("waves", distribution.waves());
  report.fact("lanes", distribution.lanes());
  report.fact("slots", distribution.slots());
  report.fact("copies", distribution.copies());
  report.fact("encoding", to_cpp(distribution.encoding()));
  const layout::EncodingLists lists = to_lists(distribution.encoding());
  report.json_fact("RsLengths", lists.rs_lengths);
  report.json_fact("HsLengthss", lists.hs_lengthss);
  report.json_fact("Ps2RHssMajor", lists.ps_to_rhss_major);
  report.json_fact("Ps2RHssMinor", lists.ps_to_rhss_minor);
  report.json_fact("Ys2RHsMajor", lists.ys_to_rhs_major);
  report.json_fact("Ys2RHsMinor", lists.ys_to_rhs_minor);
}

Table holders_table(const Distribution& distribution, const DistributionRequest& request) {
  Table table{"holders", {"thread", "wave", "lane", "slot", "y", "element"}};
  const auto add = [&](Holder holder) {
    table.add({holder.thread, holder.thread / distribution.lanes(),
               holder.thread % distribution.lanes(), holder.slot, distribution.y_of(holder.slot),
               distribution.element(holder)});
  };
  if (!request.element.empty()) {
    for (const Holder holder : distribution.holders(integers("--element", request.element)))
      add(holder);
    return table;
  }
  const bool one_thread = !request.thread.empty();
  const std::int64_t first = one_thread ? integer("--thread", request.thread) : 0;
  layout::require_within(first, 0, distribution.threads() - 1, "--thread");
  for (std::int64_t thread = first; thread < (one_thread ? first + 1 : distribution.threads());
       ++thread)
    for (std::int64_t slot = 0; slot < distribution.slots(); ++slot) add({thread, slot});
  return table;
}

// A sentence about a difference between two distributions that are not equivalent.
std::string difference(const Distribution& a, const Distribution& b) {
  const auto outline = [](const Distribution& each) {
    return fmt::format("{} in {}x{} threads of {} slots", layout::joined(each.lengths(), "x"),
                       each.waves(), each.lanes(), each.slots());
  };
  if (outline(a) != outline(b))
    return fmt::format("this is {}, and the other {}", outline(a), outline(b));
  Holder holder{0, 0};
  while (holder.slot < a.slots() && a.element(holder) == b.element(holder)) ++holder.slot;
  if (holder.slot == a.slots())
    for (holder.slot = 0; a.element(holder) == b.element(holder);) ++holder.thread;
  return fmt::format("slot {} of thread {} holds ({}) here, and ({}) in the other", holder.slot,
                     holder.thread, layout::joined(a.element(holder)),
                     layout::joined(b.element(holder)));
}

void draw(const Distribution& distribution, const std::string& path) {
  Picture picture{
      fmt::format("Distribution of a {} tile", layout::joined(distribution.lengths(), "x")),
      fmt::format("{} threads hold {} elements each. Numbers are lanes.", distribution.threads(),
                  distribution.slots()),
      {holders_panel(distribution, "whole tile")}};
  if (distribution.copies() > 1)
    picture.subtitle += fmt::format(" The first of {} copies is drawn.", distribution.copies());
  add_holders_legend(picture, distribution);
  write_svg(picture, path);
}

}  // namespace

bool show(const DistributionRequest& request, const CommonOptions& common, const Output& output) {
  const Distribution distribution = derived(request, common);
  Report report(output);
  describe(report, distribution);
  if (const auto warning = misfit(distribution, common)) report.fact("warning", *warning);

  bool same = true;
  if (!request.same_as.empty()) {
    const Distribution other =
        about("--same-as", [&] { return distribution_from(request.same_as, common); });
    same = equivalent(distribution, other);
    report.fact("equivalent", same);
    if (!same) report.fact("difference", difference(distribution, other));
  }
  const bool only_summary = !request.same_as.empty() || !output.svg.empty();
  if (!request.element.empty() || !request.thread.empty() || (output.json && !only_summary)) {
    report.table(holders_table(distribution, request));
  } else if (!only_summary) {
    report.map({"thread:slot of each element's first holder", distribution.lengths(),
                [&](const Index& element) {
                  const Holder holder = distribution.holders(element).front();
                  return fmt::format("{}:{}", holder.thread, holder.slot);
                }});
  }
  if (!output.svg.empty()) draw(distribution, output.svg);
  report.print();
  return same;
}

}  // namespace wavecheck::cli::show
