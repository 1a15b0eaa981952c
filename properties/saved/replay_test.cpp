// `run --save`, `replay`, and with our own runtime standing in for a card, `record` and
// `crosscheck`.

#include <array>
#include <cstring>

#include "model/saved/launch_file.hpp"
#include "model/saved/pointers.hpp"
#include "properties/saved/saving.hpp"
#include "properties/support/oracles.hpp"

namespace wavecheck::test {
namespace {

constexpr std::string_view kNoPreloading = "nothing can be preloaded before a sanitizer's runtime";

// The program runs under `record`, which takes wavecheck's runtime for ROCm's.
toolchain::Captured record(const std::string& folder, const Words& options, const Words& program) {
  Words words{"run", "--arch", "gfx942", "--check", "none", "--", WAVECHECK, "record", folder};
  words.insert(words.end(), options.begin(), options.end());
  words.emplace_back("--");
  words.insert(words.end(), program.begin(), program.end());
  return wavecheck(words);
}

void change_result(const std::string& path, const std::string& buffer, u64 offset, std::byte bits) {
  saved::Launch launch = saved::load_launch(path);
  const u64 address = anchor_named(anchors_of(launch), buffer).address;
  saved::Buffer& found = *std::ranges::find(launch.buffers, address, &saved::Buffer::address);
  saved::Bytes bytes(saved::size_of_block(0, found.size));
  found.after.at(0).copy_to(bytes);
  bytes.at(offset) ^= bits;
  found.after.at(0) = saved::Block::of(bytes);
  save_launch(launch, path);
}

TEST_CASE("a saved launch replays to the same bits") {
  const Saved saved(GENERATE("first_lanes", "sum_of_eight", "accumulate", "gather", "transpose",
                             "mapped", "managed", "pooled", "partly_written"),
                    {"--arch", GENERATE("gfx942", "gfx1201")});
  CHECK(saved.run.status == 0);
  CHECK_THAT(saved.run.errors, contains("saved 1 launch: "));
  const auto replayed = wavecheck({"replay", saved.file()});
  INFO(replayed.errors);
  CHECK(replayed.status == 0);
  CHECK_THAT(replayed.output, contains("the same bits as the saved run"));
  CHECK_THAT(replayed.errors, contains("no findings"));
}

TEST_CASE("a replay has the findings of its launch") {
  const auto [scenario, message] = GENERATE(table<std::string, std::string>({
      {"overrun", "out-of-bounds: write of 4 bytes at offset 124 of hipMalloc #1"},
      {"unmapped", "out-of-bounds: write of 4 bytes"},
      {"managed_unwritten", "uninitialized: a value computed from bytes of hipMallocManaged #1"},
      {"unwritten_to_unwritten", "uninitialized: a value computed from bytes of hipMalloc #1"},
      {"freed", "use-after-free"},
      {"unwritten", "uninitialized: a value computed from bytes of hipMalloc #1"},
  }));
  const Saved saved(scenario, {"--arch", "gfx942"});
  const std::string report = saved.path("findings.json");
  const auto replayed = wavecheck({"replay", saved.file(), "--report", report});
  CHECK(replayed.status == 66);
  CHECK_THAT(replayed.errors, contains(message) && contains("launches.hip:"));
  CHECK_THAT(toolchain::read_file(report), contains(message.substr(0, message.find(':'))));
}

TEST_CASE("a launch on memory with two addresses is left out, with a note") {
  const Saved saved("aliased");
  CHECK(saved.names().empty());
  CHECK_THAT(saved.run.errors, contains("not saved: it uses memory that is mapped at several"));
}

TEST_CASE("a result that the file has and the model never wrote is a disagreement") {
  const Saved saved("partly_written");
  change_result(saved.file(), "hipMalloc #1", 8, std::byte{1});
  const auto replayed = wavecheck({"replay", saved.file()});
  CHECK(replayed.status == 1);
  CHECK_THAT(replayed.errors, contains("disagreement: hipMalloc #1 differs in 1 element"));
}

TEST_CASE("results that depend on the order of the waves may differ from a card's") {
  const Saved saved("many", {"--kernel", "tickets", "--threads", "1", "--seed", "5"});
  saved::Launch launch = saved::load_launch(saved.file());
  launch.card = "a card";
  launch.seed = 0;
  save_launch(launch, saved.file());
  const auto replayed = wavecheck({"replay", saved.file()});
  CHECK(replayed.status == 0);
  CHECK_THAT(replayed.errors, contains("differ as much between orders"));
  CHECK(wavecheck({"replay", saved.file(), "--ulps", "0"}).status == 1);

  // No order changes the counter's last value.
  launch.buffers.at(launch.buffers.size() - 2).after.at(0).bytes.at(0) ^= std::byte{1};
  save_launch(launch, saved.file());
  CHECK(wavecheck({"replay", saved.file()}).status == 1);
}

TEST_CASE("a result that cancels may be as far off as its neighbours") {
  const Saved saved("differences");
  const auto status_with_errors = [&](float of_first, float of_others) {
    saved::Launch launch = saved::load_launch(saved.file());
    launch.card = "a card";
    saved::Bytes& bytes = launch.buffers.back().after.at(0).bytes;
    std::array<float, 32> values{};
    std::memcpy(values.data(), bytes.data(), sizeof values);
    for (float& value : values) value += &value == values.data() ? of_first : of_others;
    std::memcpy(bytes.data(), values.data(), sizeof values);
    const std::string file = saved.path("card.launch");
    save_launch(launch, file);
    return wavecheck({"replay", file}).status;
  };
  CHECK(status_with_errors(0x1p-23F, 0x1p-24F) == 0);
  CHECK(status_with_errors(0x1p-18F, 0x1p-24F) == 1);
  CHECK(status_with_errors(0x1p-23F, 0) == 1);
}

TEST_CASE("the order of float atomics explains only what it can change") {
  const Saved saved("accumulate", {"--arch", "gfx942", "--threads", "2"});
  change_result(saved.file(), "arg1", 6, std::byte{1});
  const auto replayed = wavecheck({"replay", saved.file()});
  CHECK(replayed.status == 1);
  CHECK_THAT(replayed.errors, contains("differs in 1 element of fp64"));
}

TEST_CASE("a launch replays under any name") {
  const Saved saved("first_lanes");
  std::filesystem::rename(saved.file(), saved.path("attachment.bin"));
  CHECK(wavecheck({"replay", saved.file()}).status == 0);
}

TEST_CASE("a launch that traps is saved too") {
  const Saved saved("aborts");
  const auto replayed = wavecheck({"replay", saved.file()});
  CHECK(replayed.status == 1);
  CHECK_THAT(replayed.errors, contains(line_marked("trap")) && contains("trapped"));
}

TEST_CASE("a launch holds what it reaches, and no more") {
  const saved::Launch launch = saved::load_launch(Saved("gather").file());
  Words names;
  for (const saved::Buffer& buffer : launch.buffers)
    if (buffer.kind == memory::MemoryKind::device) names.push_back(buffer.name);
  CHECK(names == Words{"hipMalloc #1", "hipMalloc #2", "hipMalloc #3", "hipMalloc #5"});

  const Saved sparse("far_apart");
  CHECK(std::filesystem::file_size(sparse.file()) < 1 << 20);
  CHECK(wavecheck({"replay", sparse.file()}).status == 0);
  CHECK_THAT(wavecheck({"why", sparse.file(), "arg0", "0x140000000"}).output,
             contains("lane 5 wrote 7"));
}

TEST_CASE("the launches to save are chosen by --kernel and the limits") {
  CHECK(Saved("many", {"--kernel", "tickets"}).names() ==
        Words{"0001-tickets.launch", "0002-tickets.launch", "0003-tickets.launch"});
  const Saved few("many", {"--save-skip", "1", "--save-count", "2"});
  CHECK(few.names() == Words{"0001-first_lanes.launch", "0002-tickets.launch"});
  CHECK(few.run.status == 0);
  CHECK_THAT(few.run.errors, contains("--save-count is 2"));

  // A second run adds to the folder.
  const std::string first = toolchain::read_file(few.file());
  CHECK(wavecheck({"run", "--save", few.path(""), "--", LAUNCHES, "first_lanes"}).status == 0);
  CHECK(few.names().back() == "0003-first_lanes.launch");
  CHECK(toolchain::read_file(few.file()) == first);

  CHECK(wavecheck({"run", "--save", few.file(), "--", LAUNCHES, "many"}).status == 2);
  CHECK(wavecheck({"run", "--save-count", "1", "--", LAUNCHES, "many"}).status == 2);
}

TEST_CASE("a later launch of a seeded run replays in its own order") {
  const Saved saved("many", {"--kernel", "tickets", "--threads", "1", "--seed", "5"});
  REQUIRE(saved.names().size() == 3);
  for (const std::string& name : saved.names())
    CHECK_THAT(wavecheck({"replay", saved.path(name)}).output, contains("the same bits"));
}

TEST_CASE("a recorded launch agrees with the model, unless a byte is changed") {
  if (SANITIZED) return skip(kNoPreloading);
  const toolchain::TemporaryDirectory folder;
  const auto recorded = record(folder.path(), {}, {LAUNCHES, "gather"});
  INFO(recorded.errors);
  REQUIRE(recorded.status == 0);
  const std::string file = folder.path() / "0001-gather.launch";
  CHECK_FALSE(saved::load_launch(file).card.empty());
  CHECK(wavecheck({"replay", file}).status == 0);

  change_result(file, "arg0+16", 21, std::byte{1});
  const auto replayed = wavecheck({"replay", file});
  CHECK(replayed.status == 1);
  CHECK_THAT(replayed.errors,
             contains("element 5, at offset 20: the card gave 374, the model 118") &&
                 contains("the bits should be equal") && contains("'arg0+16' 20\n") &&
                 contains(": 1 failure"));
}

TEST_CASE("an approximate instruction explains a few ulps, and no more") {
  if (SANITIZED) return skip(kNoPreloading);
  const toolchain::TemporaryDirectory folder;
  REQUIRE(record(folder.path(), {}, {LAUNCHES, "exponentials"}).status == 0);
  const std::string file = folder.path() / "0001-exponentials.launch";
  change_result(file, "arg0", 12, std::byte{1});
  const auto near = wavecheck({"replay", file});
  CHECK(near.status == 0);
  CHECK_THAT(near.errors, contains("element 3,") && contains("1 ulp apart") &&
                              contains("v_exp_f32 at ") && contains(line_marked("exponential")));
  CHECK(wavecheck({"replay", file, "--ulps", "0"}).status == 1);
  change_result(file, "arg0", 13, std::byte{1});
  CHECK(wavecheck({"replay", file}).status == 1);
}

TEST_CASE("record sees a program that opens the runtime itself, and says when it saw nothing") {
  if (SANITIZED) return skip(kNoPreloading);
  const toolchain::TemporaryDirectory folder;
  const std::string code = folder.path() / "code.hsaco";
  const saved::Bytes bytes = saved::load_launch(Saved("first_lanes").file()).code_object;
  toolchain::write_file(code, {reinterpret_cast<const char*>(bytes.data()), bytes.size()});
  const auto recorded = record(folder.path(), {}, {OPEN_RUNTIME, code});
  INFO(recorded.errors);
  REQUIRE(recorded.status == 0);
  CHECK(wavecheck({"replay", folder.path() / "0001-first_lanes.launch"}).status == 0);
  CHECK(record(folder.path(), {"--kernel", "other"}, {LAUNCHES, "many"}).status == 77);
  CHECK(wavecheck({"record", folder.path(), "--", "sh", "-c", "exit 5"}).status == 5);
  CHECK(wavecheck({"record", folder.path()}).status == 2);
}

TEST_CASE("record leaves the choice of libstdc++ to the program") {
  if (SANITIZED) return skip(kNoPreloading);
  const toolchain::TemporaryDirectory folder;
  const auto recorded = wavecheck({"record", folder.path(), "--", "cat", "/proc/self/maps"});
  CHECK_THAT(recorded.output, contains("libwavecheck_record.so") && !contains("libstdc++"));
}

TEST_CASE("crosscheck takes a saved launch to a card, pointers and all") {
  const Saved saved("gather");
  const std::string file = saved.file(), results = saved.path("card.launch");
  const auto checked = wavecheck({"run", "--arch", "gfx942", "--check", "none", "--", WAVECHECK,
                                  "crosscheck", "--saved", file, "--results", results});
  INFO(checked.errors);
  CHECK(checked.status == 0);
  CHECK_THAT(checked.output, contains("the same bits"));
  CHECK_THAT(wavecheck({"why", results, "arg0+16", "20"}).output, contains("holds 118"));
  CHECK(wavecheck({"crosscheck", "export", saved.path("folder"), "--saved", file}).status == 2);
}

TEST_CASE("crosscheck leaves data alone that only looks like a pointer") {
  const Saved saved("like_a_pointer");
  const auto checked = wavecheck({"run", "--arch", "gfx942", "--check", "none", "--", WAVECHECK,
                                  "crosscheck", "--saved", saved.file()});
  INFO(checked.errors);
  CHECK_THAT(checked.output, contains("the same bits"));
}

}  // namespace
}  // namespace wavecheck::test
