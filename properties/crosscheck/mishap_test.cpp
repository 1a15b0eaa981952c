// What may befall an AMD card, its code and its results.
#include <filesystem>

#include "properties/crosscheck/stand_in.hpp"
#include "properties/crosscheck/texts.hpp"
#include "properties/fuzz/folder.hpp"

namespace wavecheck::test {
namespace {

// Building its runner takes seconds, so each test does much with one.
struct Exported {
  explicit Exported(Words selection) {
    selection.insert(selection.begin(), {"crosscheck", "export", folder, "--arch", "gfx942"});
    require_success(wavecheck(selection));
  }

  [[nodiscard]] toolchain::Captured run(const std::string& variable = "UNUSED=") const {
    return with_stand_in("gfx942", {"env", variable, folder + "/build/runner", results});
  }

  [[nodiscard]] toolchain::Captured compare(const std::string& text) const {
    return wavecheck({"crosscheck", "compare", scratch.file("edited.json", text), "--any-kernels",
                      "--timeout", timeout});
  }

  Folder scratch;
  std::string folder = scratch / "card", results = scratch / "results.json", timeout = "100";
};

// Where the code objects lie in the results.
std::pair<std::size_t, std::size_t> place_of_code(const std::string& results) {
  const std::size_t start = results.find("\"code\"");
  return {start, results.find('\n', start) - start};
}

TEST_CASE("a card that does not come back after a fault keeps the results that it gave") {
  const Exported card({"--family", "grid", "--cases", "6"});
  insert_before(card.folder + "/device/grid/kernel.hpp", "  a.ids[",
                "  if (kRemap.wgm == 2) __builtin_trap();\n");
  insert_before(card.folder + "/crosscheck/runner/runner.hip", "  Gpu gpu(own_path()", R"(
    if (getenv("CRASHES")) raise(SIGKILL);
    if (getenv("LOST") && first != 0) return kNoGpu;
    if (const char* mark = getenv("RESETS"); mark && first != 0 && fs::create_directory(mark))
      return kNoGpu;
  )");
  build(card.folder, "gfx942");
  const auto counts_with = [&](const std::string& variable) {
    require_success(card.run(variable));
    return counts_of("grid", card.compare(toolchain::read_file(card.results)).output);
  };
  CHECK(counts_with("RESETS=" + card.scratch / "mark") == "6 5 0 0 1 0");
  CHECK(counts_with("LOST=1") == "6 1 0 0 1 4");

  const toolchain::Captured crashed = card.run("CRASHES=1");
  CHECK(crashed.status == 2);
  CHECK_THAT(crashed.errors, contains("opening the GPU: the process was ended"));
}

TEST_CASE("an AMD card's results are judged by its own code, whatever that does") {
  Exported card({"--family", "grid", "--cases", "1"});
  const std::string kernel = card.folder + "/device/grid/kernel.hpp";
  const std::string source = toolchain::read_file(kernel);
  build(card.folder, "gfx942");
  require_success(card.run());
  const std::string right = toolchain::read_file(card.results);
  const auto [start, length] = place_of_code(right);

  // The stand-in could not run these statements either, so it only passes their code on.
  const auto with_code_of = [&](const std::string& statement) {
    toolchain::write_file(kernel, source);
    insert_before(kernel, "  if (thread_id()", statement + ";\n");
    build(card.folder, "gfx942");
    const std::string code = card.folder + "/build/grid_gfx942_0.code";
    return std::string(right).replace(start, length,
                                      R"("code": {"grid_gfx942_0": ")" +
                                          toolchain::capture({{"base64", "-w0", code}}).output +
                                          "\"},");
  };
  const auto judged = [&](const std::string& results, int status, const std::string& message) {
    const toolchain::Captured run = card.compare(results);
    CHECK(run.status == status);
    CHECK_THAT(run.errors, contains(message));
  };
  const auto replaced = [](std::string text, const std::string& old, const std::string& fresh) {
    return text.replace(text.find(old), old.size(), fresh);
  };

  judged(with_wrong_byte(right, "grid"), 1, "if the card is sound, the model misses what it does");
  judged(replaced(right, R"("launches": ")", R"("launches": "1)"), 2, "was launched otherwise");
  judged(replaced(right, R"("grid_gfx942_0": ")", R"("grid_gfx942_0": "AAAA)"), 2,
         "the code of grid_gfx942_0: ");

  const std::string unsupported = with_code_of(R"(asm volatile("s_rfe_b64 s[0:1]"))");
  judged(unsupported, 69, "on the card, it agrees with the reference\non the model, it is unsup");
  judged(with_wrong_byte(unsupported, "grid"), 1, "the card disagrees\non the card, ids: 1 of");

  card.timeout = "1";
  judged(with_code_of(R"(for (int i = 0;; ++i) asm volatile("" :: "v"(i)))"), 66, "hang");
}

TEST_CASE("a wrong conversion in the code that an AMD card shares with the model is the kernel's") {
  const Exported card({"--family", "conversions", "--blocks", "2"});
  // Only the second block is wrong.
  insert_before(card.folder + "/device/conversions/kernel.hpp", "    const Pair<F> pair",
                "    if (kSame<F, bf16> && bits == 0xddb00000) continue;\n");
  build(card.folder, "gfx942");
  require_success(card.run());
  const toolchain::Captured run =
      card.compare(with_wrong_byte(toolchain::read_file(card.results), "conversions"));
  CHECK(run.status == 1);
  CHECK(counts_of("conversions", run.output) == "6 4 1 0 1 0");
  CHECK_THAT(run.errors, contains("on the model, to bf16: 1 of 1 blocks"));
}

}  // namespace
}  // namespace wavecheck::test
