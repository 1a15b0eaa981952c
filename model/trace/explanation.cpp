#include "model/trace/explanation.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <deque>

#include "model/finding/text.hpp"
#include "model/trace/source_text.hpp"
#include "model/trace/value_story.hpp"
#include "model/trace/value_text.hpp"
#include "model/wave/base/lanes.hpp"

namespace wavecheck::trace {
namespace {

using finding::counted;
using Kind = Value::Kind;

constexpr std::size_t kLongestSource = 100;
constexpr std::size_t kMostEarlierWriters = 4;

// All values of the slice that one source line made.
struct Line {
  const finding::Location* location;
  std::map<Kind, std::vector<u32>> shown;  // what left the line, and what it moved
  std::vector<std::size_t> sources;        // other lines
  std::optional<std::size_t> parent;       // the first to use it, on a shortest way from the root
  u32 depth = 0;
};

class Explainer {
 public:
  Explainer(const Inquiry& inquiry, const saved::Anchor& anchor, const Detail& detail)
      : inquiry_(inquiry),
        recording_(inquiry.recording()),
        values_(inquiry.slice().values),
        anchor_(anchor),
        detail_(detail),
        narrator_(inquiry, anchor) {}

  std::string explain() && {
    print_element();
    fold();
    for (const std::size_t root : root_lines_) print_tree(root);
    print_earlier_writers();
    print_limits();
    return std::move(text_);
  }

 private:
  // Moves between registers, and through scratch, tell nothing.
  [[nodiscard]] bool is_copy(const Value& value) const {
    if (value.sources.size() != 1 || !value.conditions.empty()) return false;
    const Value& source = values_[value.sources[0]];
    if (source.time == kAtLaunch) return false;
    if (value.kind == Kind::stored || value.kind == Kind::loaded)
      return value.space == wave::Space::scratch;
    const bool stays_in_lane =
        value.kind == Kind::computed || value.lane == source.lane || source.piece.first.is_scalar();
    return value.kind != Kind::product && stays_in_lane && source.word == value.word;
  }

  [[nodiscard]] u32 behind_copies(u32 index) const {
    while (is_copy(values_[index])) index = values_[index].sources[0];
    return index;
  }

  std::size_t line_of_value(u32 index) {
    const finding::Location& location =
        inquiry_.replay().locate(recording_.path(values_[index].time));
    const auto [known, is_new_location] = by_location_.try_emplace(&location);
    if (!is_new_location) return known->second;
    const auto [entry, is_new] = by_identity_.try_emplace(line_identity(location), lines_.size());
    if (is_new) lines_.push_back({&location});
    return known->second = entry->second;
  }

  void fold() {
    std::set<u32> seen, shown;
    std::deque<u32> pending;
    const auto reach = [&](u32 index, std::size_t line, bool is_shown) {
      if (seen.insert(index).second) pending.push_back(index);
      if (is_shown && shown.insert(index).second)
        lines_[line].shown[values_[index].kind].push_back(index);
    };
    for (const u32 root : inquiry_.slice().roots) {
      if (values_[root].time == kAtLaunch) continue;
      const std::size_t line = line_of_value(root);
      if (std::ranges::count(root_lines_, line) == 0) root_lines_.push_back(line);
      reach(root, line, true);
    }
    for (; !pending.empty(); pending.pop_front()) {
      const Value& value = values_[pending.front()];
      const std::size_t line = line_of_value(pending.front());
      for (const std::vector<u32>* edges : {&value.sources, &value.conditions}) {
        for (const u32 edge : *edges) {
          const u32 source = behind_copies(edge);
          if (values_[source].time == kAtLaunch) continue;
          const std::size_t other = line_of_value(source);
          const Kind kind = values_[source].kind;
          const bool is_step_within_line = other == line && kind == value.kind &&
                                           (kind == Kind::computed || kind == Kind::product);
          reach(source, other, !is_step_within_line);
          if (other != line && std::ranges::count(lines_[line].sources, other) == 0)
            lines_[line].sources.push_back(other);
        }
      }
    }
    choose_parents();
  }

  void choose_parents() {
    std::deque<std::size_t> pending(root_lines_.begin(), root_lines_.end());
    std::set<std::size_t> seen(root_lines_.begin(), root_lines_.end());
    for (; !pending.empty(); pending.pop_front()) {
      for (const std::size_t source : lines_[pending.front()].sources) {
        if (!seen.insert(source).second) continue;
        lines_[source].parent = pending.front();
        lines_[source].depth = lines_[pending.front()].depth + 1;
        pending.push_back(source);
      }
    }
  }

  template <class... Arguments>
  void say(u32 depth, fmt::format_string<Arguments...> format, Arguments&&... arguments) {
    text_.append(2 * std::size_t{depth}, ' ');
    text_ += fmt::format(format, std::forward<Arguments>(arguments)...) + '\n';
  }

  void print_element() {
    const number::Format* format = inquiry_.format();
    const u32 bits = 8 * inquiry_.bytes();
    say(0, "{} at offset {} holds {} ({}, {:#0{}x})", anchor_.text(),
        static_cast<i64>(inquiry_.address() - anchor_.address),
        value_text(inquiry_.word(), bits, format),
        format != nullptr ? std::string(format->name) : finding::bytes_text(inquiry_.bytes()),
        inquiry_.word(), 2 + bits / 4);
    for (const u32 root : inquiry_.slice().roots)
      if (const Value& value = values_[root]; value.kind == Kind::input)
        say(0, "The launch did not write the {} at {}.", finding::bytes_text(value.bits / 8),
            narrator_.place(value.space, value.address));
  }

  void print_heading(const Line& line) {
    const finding::Frame& frame = line.location->source;
    std::string source = sources_.line(frame.file, frame.line);
    source.erase(0, source.find_first_not_of(" \t"));
    if (source.size() > kLongestSource)
      source = finding::printable(source.substr(0, kLongestSource)) + "...";
    if (line.depth == 0) text_ += '\n';
    say(line.depth, "{}{}{}{}", line.depth == 0 ? "" : "from ", line_of(*line.location),
        source.empty() ? "" : ": ", source);
    for (const finding::Frame& caller : line.location->callers)
      if (detail_.stacks) say(line.depth + 2, "called from {}", line_of(caller));
  }

  void print_values(u32 depth, std::vector<u32> indices) {
    std::ranges::sort(indices, {}, [&](u32 index) {
      const Value& value = values_[index];
      return std::tuple(value.time, value.lane, value.address, value.piece);
    });
    const std::size_t shown =
        indices.size() > std::size_t{detail_.values} + 1 ? detail_.values : indices.size();
    for (const u32 index : std::span(indices).first(shown))
      say(depth, "{}", narrator_.sentence(values_[index]));
    if (shown == indices.size()) return;
    u64 waves = 0, lanes = 0;
    for (const u32 index : std::span(indices).subspan(shown)) {
      waves |= u64{1} << recording_.wave(values_[index].wave).id.wave;
      lanes |= wave::lane_bit(values_[index].lane);
    }
    say(depth, "and {} more, in wave{} {}, lane{} {}", finding::with_commas(indices.size() - shown),
        std::has_single_bit(waves) ? "" : "s", ranges_text(waves),
        std::has_single_bit(lanes) ? "" : "s", ranges_text(lanes));
  }

  void print_tree(std::size_t index) {
    const Line& line = lines_[index];
    print_heading(line);
    for (const auto& [kind, indices] : line.shown) print_values(line.depth + 2, indices);
    std::vector<std::string> elsewhere;
    for (const std::size_t source : line.sources) {
      if (lines_[source].parent == index && line.depth + 1 < detail_.depth)
        print_tree(source);
      else if (lines_[source].depth < detail_.depth)
        elsewhere.push_back(line_of(*lines_[source].location));
    }
    if (!elsewhere.empty())
      say(line.depth + 1, "from {}, as shown elsewhere", fmt::join(elsewhere, ", "));
  }

  void print_earlier_writers() {
    const MemoryByte byte{wave::Space::global, inquiry_.address()};
    std::vector<Recording::Store> stores;
    for (auto store = recording_.last_store(byte, kAtEnd); store;
         store = recording_.last_store(byte, store->access->time))
      stores.push_back(*store);
    if (stores.size() < 2) return;
    say(0, "\nThe element was written {} before that, last by", counted(stores.size() - 1, "time"));
    for (std::size_t i = 1; i < std::min(stores.size(), kMostEarlierWriters + 1); ++i) {
      const Time time = stores[i].access->time;
      say(1, "{}: {}  [{}]", line_of(inquiry_.replay().locate(recording_.path(time))),
          narrator_.who(recording_.event(time).wave, stores[i].lane, true),
          recording_.event(time).operation->instruction.text);
    }
  }

  void print_limits() {
    const Slice& slice = inquiry_.slice();
    const auto deeper = std::ranges::count_if(
        lines_, [&](const Line& line) { return line.depth >= detail_.depth; });
    if (deeper != 0)
      say(0, "\nnote: --depth {} leaves out {}", detail_.depth,
          counted(static_cast<u64>(deeper), "more line"));
    if (slice.is_cut)
      say(0, "\nnote: the trail is cut after the nearest {}; --limit follows more",
          counted(slice.values.size(), "value"));
    else if (slice.lacks_conditions)
      say(0, "\nnote: some conditions were not followed; --limit follows more");
    if (!slice.missing_workgroups.empty())
      say(0, "\nnote: the trail ends at the stores of {}; ask about their bytes to follow it",
          counted(slice.missing_workgroups.size(), "other workgroup"));
    if (!lines_.empty() && lines_[0].location->source.file.empty())
      say(0, "\nnote: build with -g to see source lines");
    if (inquiry_.abort()) say(0, "\nnote: the launch did not end: {}", *inquiry_.abort());
  }

  const Inquiry& inquiry_;
  const Recording& recording_;
  const std::vector<Value>& values_;
  const saved::Anchor& anchor_;
  const Detail& detail_;
  Narrator narrator_;
  SourceFiles sources_;

  std::deque<Line> lines_;
  std::vector<std::size_t> root_lines_;
  std::map<std::string, std::size_t> by_identity_;
  std::map<const finding::Location*, std::size_t> by_location_;
  std::string text_;
};

}  // namespace

std::string explain(const Inquiry& inquiry, const saved::Anchor& anchor, const Detail& detail) {
  return Explainer(inquiry, anchor, detail).explain();
}

}  // namespace wavecheck::trace
