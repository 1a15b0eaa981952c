#include "fuzz/space/validation.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <deque>
#include <future>
#include <random>
#include <system_error>
#include <thread>

#include "fuzz/space/json_file.hpp"
#include "fuzz/space/kernel_name.hpp"
#include "model/finding/text.hpp"

namespace wavecheck::fuzz {
namespace {

using Lines = Validation::Lines;

// Every word here has been checked against the family's, so none needs escaping.
std::string json_text(const Value& value) {
  const std::string text = harness::to_text(value);
  return std::holds_alternative<std::string>(value) ? '"' + text + '"' : text;
}

// But the reason may be the text of a user's constraint.
bool is_plain(const std::string& text) {
  return std::ranges::none_of(text, [](char c) { return c == '"' || c == '\\' || c == '\t'; });
}
std::string escaped(const std::string& text) {
  const std::string quoted = dump(Json(text));
  return quoted.substr(1, quoted.size() - 2);
}

// A config and the text of each of its values. Moving on changes only the axes that differ.
class Cursor {
 public:
  Cursor(const Space& space, Lines lines, Point start)
      : space_(space), lines_(lines), point_(std::move(start)), pieces_(point_.size()) {
    for (std::size_t axis = 0; axis < point_.size(); ++axis) move(axis, point_[axis]);
  }

  // The last axis fastest.
  void advance() {
    for (std::size_t axis = point_.size(); axis-- > 0;) {
      const std::uint64_t size = space_.axes[axis].size();
      if (size > 1) move(axis, (point_[axis] + 1) % size);
      if (point_[axis] != 0) return;
    }
  }

  void jump(std::mt19937_64& random) {
    for (std::size_t axis = 0; axis < point_.size(); ++axis)
      move(axis, random() % space_.axes[axis].size());
  }

  [[nodiscard]] const Config& config() const { return config_; }

  void append_values(std::string& line) const {
    for (const std::string& piece : pieces_) line += piece;
  }

 private:
  void move(std::size_t axis, std::uint64_t index) {
    const std::string& name = space_.axes[axis].name();
    const Value value = space_.axes[axis][point_[axis] = index];
    config_.set(name, value);
    if (lines_ == Lines::none) return;
    std::string& piece = pieces_[axis];
    if (lines_ == Lines::text)
      piece.assign(" ").append(name).append("=").append(harness::to_text(value));
    else
      piece.assign(R"(")").append(name).append(R"(":)").append(json_text(value)) += ',';
  }

  const Space& space_;
  Lines lines_;
  Point point_;
  Config config_;
  std::vector<std::string> pieces_;
};

void append_line(std::string& text, const Cursor& cursor, const Validation& validation,
                 const std::optional<harness::Refusal>& refusal) {
  if (validation.lines == Lines::text) {
    text += refusal ? "invalid" : "valid  ";
    cursor.append_values(text);
    if (refusal) text.append("  ").append(refusal->rule).append(": ").append(refusal->reason);
    text += '\n';
    return;
  }
  text += '{';
  cursor.append_values(text);
  if (const std::string name = kernel_name(validation.family, cursor.config()); !name.empty())
    text.append(R"("name":")").append(name) += R"(",)";
  if (refusal)
    text.append(R"("valid":false,"rule":")")
        .append(refusal->rule)
        .append(R"(","reason":")")
        .append(is_plain(refusal->reason) ? refusal->reason : escaped(refusal->reason)) += "\"}\n";
  else
    text += R"("valid":true,"rule":"none","reason":""})"
            "\n";
}

struct Block {
  Verdicts verdicts;
  std::string text;
};

// The configs numbered from `first` up to `end`, or as many drawn at random.
Block judge(const Space& space, const Validation& validation, std::uint64_t first,
            std::uint64_t end) {
  Block block;
  Cursor cursor(space, validation.lines, space.point_numbered(first));
  std::seed_seq seeds{validation.seed, validation.seed >> 32, first, first >> 32};
  std::mt19937_64 random(seeds);
  for (; first < end; ++first, cursor.advance()) {
    if (validation.sample) cursor.jump(random);
    const std::optional<harness::Refusal> refusal = validation.rules(cursor.config());
    ++(refusal ? block.verdicts.refused[refusal->rule] : block.verdicts.valid);
    if (validation.lines != Lines::none) append_line(block.text, cursor, validation, refusal);
  }
  return block;
}

}  // namespace

// Blocks are judged side by side, and written in order.
Verdicts validate(const Space& space, const Validation& validation, std::FILE* out) {
  constexpr std::uint64_t kBlock = 4096;
  const std::uint64_t count = validation.sample ? *validation.sample : space.count().value();
  const std::size_t at_once = std::thread::hardware_concurrency() + 2;
  Verdicts verdicts;
  std::deque<std::future<Block>> blocks;
  for (std::uint64_t first = 0; first < count || !blocks.empty(); blocks.pop_front()) {
    while (first < count && blocks.size() < at_once) {
      const std::uint64_t end = first + std::min(kBlock, count - first);
      blocks.push_back(std::async(std::launch::async, judge, std::cref(space),
                                  std::cref(validation), first, end));
      first = end;
    }
    const Block block = blocks.front().get();
    if (std::fwrite(block.text.data(), 1, block.text.size(), out) != block.text.size() ||
        std::fflush(out) != 0)
      throw std::system_error(errno, std::generic_category(), "cannot write the verdicts");
    verdicts.valid += block.verdicts.valid;
    for (const auto& [rule, refused] : block.verdicts.refused) verdicts.refused[rule] += refused;
  }
  return verdicts;
}

std::string summary_of(const Verdicts& verdicts) {
  std::vector<std::pair<std::string, std::uint64_t>> rules(verdicts.refused.begin(),
                                                           verdicts.refused.end());
  std::ranges::sort(rules, std::greater{},
                    [](const auto& rule) { return std::pair(rule.second, rule.first); });
  std::uint64_t all = verdicts.valid;
  std::string lines;
  for (const auto& [rule, count] : rules) {
    all += count;
    lines += fmt::format("{:>15} refused by {}\n", finding::with_commas(count), rule);
  }
  return fmt::format("{} of {} {} valid\n{}", finding::with_commas(verdicts.valid),
                     finding::counted(all, "config"), all == 1 ? "is" : "are", lines);
}

}  // namespace wavecheck::fuzz
