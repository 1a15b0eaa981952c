#include "model/check/progress/hang.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <tuple>

#include "model/finding/text.hpp"
#include "model/wave/interface/launch.hpp"

namespace wavecheck::check {
namespace {

using wave::Hung;

constexpr std::size_t kMostPlaces = 12;
constexpr std::size_t kMostNamedWaves = 4;

auto order_of(const Hung::Place& place) {
  const auto [workgroup, wave] = place.wave;
  return std::tuple(place.at_barrier, workgroup.z, workgroup.y, workgroup.x, wave);
}

using Group = std::vector<const Hung::Place*>;

// The waves at each place. Those that still run come first, as the others wait for them.
std::vector<Group> groups_of(const Hung& hung) {
  Group places;
  for (const Hung::Place& place : hung.waves) places.push_back(&place);
  std::ranges::sort(places, {}, [](const Hung::Place* place) { return order_of(*place); });
  std::vector<Group> groups;
  for (const Hung::Place* place : places) {
    const auto group = std::ranges::find_if(
        groups, [&](const Group& known) { return known[0]->path == place->path; });
    (group == groups.end() ? groups.emplace_back() : *group).push_back(place);
  }
  return groups;
}

std::string text_of(const Group& group) {
  std::string names;
  for (const Hung::Place* place : std::span(group).first(std::min(group.size(), kMostNamedWaves))) {
    const auto [workgroup, wave] = place->wave;
    names += (names.empty() ? "" : "; ") +
             finding::wave_text({{workgroup.x, workgroup.y, workgroup.z}, wave});
  }
  if (group.size() > kMostNamedWaves)
    names += fmt::format("; and {} more", finding::with_commas(group.size() - kMostNamedWaves));
  return (group[0]->at_barrier ? "waiting at this barrier: " : "running here: ") + names;
}

std::string message_of(const Hung& hung) {
  if (hung.cause == Hung::Cause::barrier)
    return "deadlock: no wave is left to complete this barrier";
  std::string message =
      hung.cause == Hung::Cause::timeout
          ? "the kernel was still running when the time was up"
          : "deadlock: this loop waits for something that no running wave will do";
  if (hung.workgroups_not_started != 0)
    message += fmt::format("; {} of its workgroups had not started{}",
                           finding::with_commas(hung.workgroups_not_started),
                           hung.cause == Hung::Cause::spin ? ", as the device holds no more" : "");
  return message;
}

void report_hang(Sink& sink, const Hung& hung) {
  const std::vector<Group> groups = groups_of(hung);
  const Hung::Place& first = *groups.at(0)[0];
  const wave::Operation operation{.address = first.path[0]};
  const wave::Site site{first.wave, operation, std::span(first.path).subspan(1)};
  sink.report({finding::Kind::hang, site, 0}, [&] {
    Sink::Description description{message_of(hung)};
    for (const Group& group : std::span(groups).first(std::min(groups.size(), kMostPlaces)))
      description.remarks.push_back({group[0]->path, text_of(group)});
    if (groups.size() > kMostPlaces)
      description.remarks.back().message +=
          fmt::format("; other waves are at {} more places", groups.size() - kMostPlaces);
    return description;
  });
}

class HangChecker : public wave::Observer {
 public:
  explicit HangChecker(const CheckerSetup& setup) : setup_(setup) {}

  void launch_hangs(const Hung& hung) override { report_hang(setup_.sink, hung); }

 private:
  CheckerSetup setup_;
};

}  // namespace

std::unique_ptr<wave::Observer> make_hang_checker(const CheckerSetup& setup) {
  return std::make_unique<HangChecker>(setup);
}

}  // namespace wavecheck::check
