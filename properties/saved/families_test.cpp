// Properties of `why` and `show launch`, on the launches of the built-in kernels.
#include <algorithm>
#include <map>

#include "harness/families/built_in.hpp"
#include "harness/generators.hpp"
#include "harness/sampling.hpp"
#include "harness/saved_case.hpp"
#include "harness/verify.hpp"
#include "model/layout/tile/recovery.hpp"
#include "model/trace/footprint.hpp"
#include "model/trace/inquiry.hpp"
#include "properties/support/catch.hpp"

namespace wavecheck::trace {
namespace {

using harness::Case;
using harness::Expectation;
using harness::Family;

constexpr u64 kLargestBuffer = 1 << 20;

struct Ran {
  harness::Job job;
  Expectation output;
  saved::Launch launch;

  [[nodiscard]] const saved::Buffer& buffer() const {
    return *std::ranges::find(launch.buffers, job.buffers[output.buffer].name,
                              &saved::Buffer::name);
  }
};

// Nothing for a case of several launches, or one whose buffers span gigabytes.
std::optional<Ran> run(const Family& family, const Case& tested, const std::string& code) {
  Ran ran{family.job(tested)};
  if (ran.job.launches.size() != 1 ||
      std::ranges::max(ran.job.buffers, {}, &harness::Buffer::size).size > kLargestBuffer)
    return std::nullopt;
  std::vector<saved::Launch> launches;
  run_and_save(ran.job, code, *tested.machine->target, tested.schedule_seed, launches);
  ran.output = family.expectations(tested, ran.job).front();
  ran.launch = launches.at(0);
  return ran;
}

// Calls `visit` with some configs of each family, and their code.
template <class Visit>
void for_each_config(const Target& target, Visit visit) {
  const harness::Machine& machine = harness::machine_for(target);
  for (const Family& family : harness::built_in_families()) {
    if (!has_family(target, family)) continue;
    const std::vector<harness::Config> configs = sample_configs(family, machine, 3, 1);
    std::set<std::string> texts;
    for (const harness::Config& config : configs) texts.insert(family.text(config, machine));
    const std::string code =
        harness::compile(family.headers, std::vector(texts.begin(), texts.end()), target);
    for (const harness::Config& config : configs) {
      INFO(family.name << " " << to_text(config));
      visit(family, Case{&machine, config}, code);
    }
  }
}

// Inverts each input byte that the slice does not name. A gather's indices are addresses.
saved::Launch with_other_inputs(const Ran& ran, const Slice& slice) {
  std::set<u64> named;
  for (const Value& value : slice.values)
    for (u64 byte = 0; value.kind == Value::Kind::input && byte < value.bits / 8; ++byte)
      named.insert(value.address + byte);
  saved::Launch launch = ran.launch;
  for (saved::Buffer& buffer : launch.buffers) {
    if (buffer.kind != memory::MemoryKind::device || buffer.name == "rows") continue;
    for (auto& [index, block] : buffer.before) {
      saved::Bytes bytes(saved::size_of_block(index, buffer.size));
      block.copy_to(bytes);
      for (u64 i = 0; i < bytes.size(); ++i)
        if (!named.contains(buffer.address + index * saved::kBlockBytes + i)) bytes[i] = ~bytes[i];
      block = saved::Block::of(bytes);
    }
  }
  return launch;
}

// False if the slice is too large to be whole.
bool check_slice(const Ran& ran, std::size_t element) {
  const Question question{
      .address = ran.buffer().address + ran.output.tensor.byte_offsets()[element],
      .format = &ran.output.tensor.format};
  const Inquiry inquiry(ran.launch, question);
  if (inquiry.slice().is_cut || inquiry.slice().lacks_conditions ||
      !inquiry.slice().missing_workgroups.empty())
    return false;
  const saved::Launch other = with_other_inputs(ran, inquiry.slice());
  CHECK(Inquiry(other, question).word() == inquiry.word());
  return true;
}

// Each whole tile, and one of everything else.
harness::Problem whole_tiles(const harness::ProblemSpace& space) {
  harness::Problem problem;
  for (const harness::Range& range : space.ranges)
    problem.set(range.name, std::max(range.least, range.tile > 1 ? range.tile : 0));
  return problem;
}

void check_layout(const Ran& ran) {
  const harness::Tensor& tensor = ran.output.tensor;
  const auto bytes = static_cast<u32>(tensor.element_bytes());
  const u64 count = ran.buffer().size / bytes;
  const Footprint footprint =
      footprint_of(ran.launch, {ran.buffer().address, 1, count, count, bytes}, false);

  const std::int64_t columns =
      layout::product(std::span(tensor.extents).last(ran.output.axes_across));
  const auto elements = static_cast<std::int64_t>(tensor.element_count());
  layout::SeenTile seen{{elements / columns, columns}, footprint.waves, footprint.wave_size};
  layout::Index declared;
  for (std::size_t element = 0; const u64 offset : tensor.byte_offsets()) {
    const harness::Owner owner = ran.output.owner(tensor.coordinates_of(element++));
    declared.push_back(owner.wave * footprint.wave_size + owner.lane);
    std::vector<std::int64_t>& threads = seen.threads.emplace_back();
    for (const Toucher& writer : footprint.touchers[offset / bytes])
      threads.push_back(writer.wave * footprint.wave_size + writer.lane);
  }

  const std::optional<layout::Distribution> recovered = recover_distribution(seen);
  REQUIRE(recovered);
  layout::Index holders, element(2);
  do holders.push_back(recovered->holders(element).front().thread);
  while (layout::advance(element, seen.lengths));
  CHECK(holders == declared);
}

TEST_CASE("an element depends on no input outside its slice, and its layout is the declared one") {
  std::map<std::string, int> slices, layouts;
  for_each_config(
      target_named(GENERATE("gfx942", "gfx1250")),
      [&](const Family& family, Case tested, const std::string& code) {
        const harness::ProblemSpace space = family.problems(tested.config, *tested.machine);
        slices.try_emplace(family.name);
        for (u64 seed = 0; seed < 3; ++seed) {
          tested.problem = draw_problem(space, seed);
          INFO(to_text(tested.problem));
          if (const std::optional<Ran> ran = run(family, tested, code))
            slices[family.name] +=
                check_slice(*ran, seed * 7919 % ran->output.tensor.element_count()) ? 1 : 0;
        }
        // No lane stores what the Tensor Data Mover does.
        if (tested.config.word_or("store", "") == "tdm") return;
        tested.problem = whole_tiles(space);
        INFO(to_text(tested.problem));
        const std::optional<Ran> ran = run(family, tested, code);
        if (!ran || !ran->output.owner) return;
        check_layout(*ran);
        ++layouts[family.name];
      });
  for (const auto& [family, count] : slices) {
    INFO(family);
    CHECK(count > 0);
  }
  for (const char* family : {"contraction", "elementwise", "pooling"}) CHECK(layouts[family] > 0);
}

}  // namespace
}  // namespace wavecheck::trace
