#include "properties/saved/saving.hpp"

namespace wavecheck::test {
namespace {

toolchain::Captured debug(const Saved& saved, const Words& commands) {
  Words words{"debug", saved.file(), "--batch"};
  for (const std::string& command : commands) words.insert(words.end(), {"-ex", command});
  return wavecheck(words);
}

// What the last command printed.
std::string answer_to_last(const Saved& saved, Words commands) {
  const toolchain::Captured all = debug(saved, commands);
  INFO(all.errors);
  CHECK(all.status == 0);
  commands.pop_back();
  return all.output.substr(debug(saved, commands).output.size());
}

TEST_CASE("the debugger stops at a line of the chosen wave, and shows its values") {
  const Saved saved("first_lanes", {"--arch", "gfx942"}, LAUNCHES_O0);
  const std::string stop = "break " + line_marked("store");
  CHECK_THAT(
      answer_to_last(saved, {stop, "wave 1", "lane 3", "continue"}),
      contains("Breakpoint 1\nworkgroup (0,0,0), wave 1, lane 3, at ") && contains("// store"));
  CHECK(answer_to_last(saved, {stop, "run", "print sum"}) == "sum = 64\n");
  CHECK_THAT(answer_to_last(saved, {stop, "run", "info locals"}),
             contains("sum = 64") && contains("to = 0x"));
  CHECK(answer_to_last(saved, {stop, "run", "x/2d lds 0"}) == "     0:   0  64\n");
  CHECK(answer_to_last(saved, {stop, "run", "x/2d arg0 20"}) == "    20:  6  7\n");
  CHECK(answer_to_last(saved, {"run", "x/2d hipMalloc #1 20"}) == "    20:  64  64\n");
  CHECK_THAT(answer_to_last(saved, {stop, "run", "bt"}), contains("#0  first_lanes at "));
  CHECK_THAT(answer_to_last(saved, {"print/x v0"}), contains("56:  0x00000038  0x00000039"));
  CHECK(answer_to_last(saved, {"x lds 0"}).ends_with("?\n"));
}

TEST_CASE("the debugger reads a struct's members, and a variable of the device") {
  const Saved saved("gather", {"--arch", GENERATE("gfx90a", "gfx942")}, LAUNCHES_O0);
  CHECK(answer_to_last(saved, {"next 2", "print tables.scale"}) == "tables.scale = 3\n");
  CHECK(answer_to_last(saved, {"next", "print bias"}) == "bias = 100\n");
}

TEST_CASE("stepping back undoes stepping forward") {
  const Saved saved("sum_of_eight", {"--arch", GENERATE("gfx942", "gfx1201")});
  CHECK(answer_to_last(saved, {"stepi 12", "reverse-stepi 5", "info registers"}) ==
        answer_to_last(saved, {"stepi 7", "info registers"}));
  CHECK(answer_to_last(saved, {"step 2", "step", "reverse-step"}) ==
        answer_to_last(saved, {"step", "step"}));
  CHECK_THAT(answer_to_last(saved, {"run", "reverse-stepi"}), contains("s_endpgm"));
  CHECK_THAT(answer_to_last(saved, {"reverse-stepi"}), contains("start of the launch"));
}

TEST_CASE("the debugger stops at a write, forwards and backwards") {
  const Saved saved("first_lanes");
  CHECK_THAT(answer_to_last(saved, {"watch arg0 20", "run"}),
             contains("lane 5 writes arg0 + 20 at ") && contains(line_marked("store")) &&
                 contains("Old value = 6\nNew value = 64\n"));
  CHECK_THAT(
      answer_to_last(saved, {"watch lds 4", "run", "continue", "reverse-continue"}),
      contains("wave 1, lane 0, at ") && contains(line_marked("share")) && contains("=> ds_write"));
}

TEST_CASE("the debugger stops at a finding, and at a trap") {
  const Saved overrun("overrun");
  CHECK_THAT(answer_to_last(overrun, {"run"}), contains("error: out-of-bounds") &&
                                                   contains("lane 31, at ") &&
                                                   contains("=> global_store"));
  CHECK(answer_to_last(overrun, {"catch none", "run"}) == "The launch has ended.\n");
  CHECK_THAT(answer_to_last(Saved("aborts"), {"run"}),
             contains("trapped") && contains("=> s_trap"));
}

TEST_CASE("a wave's trace has each instruction with its values") {
  const Saved saved("sum_of_eight");
  const std::string launch = saved.file(), trace = saved.path("wave.txt");
  CHECK(wavecheck({"debug", launch, "-ex", "trace/f " + trace}).status == 0);
  CHECK_THAT(toolchain::read_file(trace),
             contains(line_marked("load") + ": global_load_dword") && contains("; lanes 0-31\n") &&
                 contains(" = 1 2 3 4 5 ") && contains(" = 36 36 36 36 36 36 36 36 100 ") &&
                 contains("s_endpgm"));
  CHECK_THAT(debug(saved, {"trace " + launch}).errors, contains("would be overwritten"));
}

TEST_CASE("a bad command ends a script, and names its line") {
  const Saved saved("first_lanes");
  const std::string launch = saved.file(), script = saved.path("commands");
  const auto [command, message] = GENERATE(table<std::string, std::string>({
      {"fly", "'fly' is no command"},
      {"break 1", "no instruction comes from 1"},
      {"wave 2", "not a number from 0 to 1"},
      {"print v9999", "not a number from 0 to"},
      {"print/fp9 v0", "fp9"},
      {"x lds 8", "outside lds"},
  }));
  toolchain::write_file(script, "\xef\xbb\xbf# a comment\r\nstepi\r\n" + command + "\r\n");
  const auto ran = wavecheck({"debug", launch, "-x", script});
  CHECK(ran.status == 2);
  CHECK_THAT(ran.errors, contains("commands:3: ") && contains(message));
}

}  // namespace
}  // namespace wavecheck::test
