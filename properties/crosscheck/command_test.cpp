// The commands from end to end. Our own runtime stands in for an AMD card.
#include <filesystem>

#include "properties/crosscheck/stand_in.hpp"
#include "properties/crosscheck/texts.hpp"
#include "properties/families/faulty.hpp"
#include "properties/fuzz/folder.hpp"
#include "properties/support/oracles.hpp"

namespace wavecheck::test {
namespace {

namespace fs = std::filesystem;

TEST_CASE("without a GPU, crosscheck says so with a status of its own") {
  const toolchain::Captured run = toolchain::capture(
      {{WAVECHECK, "crosscheck"}, {{"CUDA_VISIBLE_DEVICES", "-1"}, {"HIP_VISIBLE_DEVICES", "-1"}}});
  CHECK(run.status == 77);
  CHECK(run.output.empty());
  CHECK_THAT(run.errors, contains("skipped: no AMD or NVIDIA GPU"));
}

TEST_CASE("a family that is named must have a card") {
  const Folder scratch;
  const toolchain::Captured run = wavecheck({"crosscheck", "export", scratch / "card", "--arch",
                                             "gfx942", "--family", "grid", "--family", "tdm"});
  CHECK(run.status == 2);
  CHECK_THAT(run.errors, contains("none of these cards has the family tdm"));
}

TEST_CASE("a place where the results cannot be kept is refused before any work") {
  const Folder scratch;
  for (const std::string& path : {scratch / "missing/results.json", scratch / "",
                                  scratch.file("file", "") + "/results.json"}) {
    const toolchain::Captured run = wavecheck({"crosscheck", "--results", path});
    CHECK(run.status == 2);
    CHECK_THAT(run.errors, contains("cannot write " + path));
  }
}

TEST_CASE("crosscheck finds the GPU, builds for it, and blames a faulty kernel") {
  const Faulty faulty("pooling/min_is_max.patch");
  const toolchain::Captured run =
      with_stand_in("gfx1250", {WAVECHECK, "crosscheck", "--configs", "2", "--cases", "4",
                                "--blocks", "1", "--kernels", faulty.kernels});
  INFO(run.output << run.errors);
  CHECK(run.status == 1);
  CHECK_THAT(run.output, contains("wavecheck model of gfx1250 (gfx1250), driver"));
  for (const char* family : {"elementwise", "grid", "contraction", "tdm", "conversions"})
    CHECK(counts_of(family, run.output) == "4 4 0 0 0 0");
  CHECK(counts_of("pooling", run.output) == "4 2 0 0 2 0");
  CHECK_THAT(run.errors, contains("the card and the model both disagree with the reference"));
  CHECK_THAT(run.output, contains("cases held the model to the card's very bits"));
  CHECK_THAT(run.output, contains("stood in for the card: this says nothing of silicon"));
  CHECK_THAT(run.output,
             contains("cannot check: other targets' machine code, MFMA, FNUZ conversions\n"));
}

TEST_CASE("an exported folder runs by itself, and a kernel that faults costs one case") {
  const Folder scratch;
  const std::string folder = scratch / "to the card [1]", results = scratch / "results.json";
  const std::string runner = folder + "/build/runner";
  require_success(wavecheck({"crosscheck", "export", folder, "--family", "grid", "--cases", "6"}));
  build(folder, "gfx942:xnack-");
  require_success(with_stand_in("gfx942", {runner, results}));
  const toolchain::Captured clean = wavecheck({"crosscheck", "compare", results});
  CHECK(clean.status == 0);
  CHECK(counts_of("grid", clean.output) == "6 6 0 0 0 0");

  const toolchain::Captured on_another = with_stand_in("gfx1100", {runner, results});
  CHECK(on_another.status == 2);
  CHECK_THAT(on_another.errors, contains("the kernels are for gfx942, the GPU is gfx1100"));
  CHECK(wavecheck({"crosscheck", "compare", results}).status == 0);

  insert_before(folder + "/device/grid/kernel.hpp", "  a.ids[",
                "  if (kRemap.wgm == 2) __builtin_trap();\n");
  require_success(toolchain::capture({{"cmake", "--build", folder + "/build"}}));
  CHECK_THAT(with_stand_in("gfx942", {runner, results}).output, contains("5 of 6 cases ran"));
  const toolchain::Captured refused = wavecheck({"crosscheck", "compare", results});
  CHECK(refused.status == 2);
  CHECK_THAT(
      refused.errors,
      contains("device/grid/kernel.hpp differs: these results are from other kernel sources"));
  const toolchain::Captured judged =
      wavecheck({"crosscheck", "compare", results, "--kernels", folder + "/device"});
  CHECK(judged.status == 1);
  CHECK(counts_of("grid", judged.output) == "6 5 0 0 1 0");
  CHECK_THAT(judged.errors, contains("on the card, it faulted: "));

  // The old code objects are still there, but are no longer what the sources say.
  insert_before(folder + "/device/grid/kernel.hpp", "  a.ids[", "#error\n");
  CHECK(toolchain::capture({{"cmake", "--build", folder + "/build"}}).status != 0);
  CHECK_THAT(with_stand_in("gfx942", {runner, results}).errors, contains("build the folder first"));
}

std::string saved_case(const std::string& subject, const std::string& config) {
  return R"({"format": "wavecheck-case", "version": 1, "arch": "gfx942", )" + subject +
         R"(, "config": {)" + config +
         R"(}, "kind": "wrong-result", "problem": {"M0": 5}, "seed": 3, "report": ""})";
}

TEST_CASE("a failure of the fuzzer is exported for the cards that can run it") {
  const Folder scratch;
  const std::string saved = scratch.file(
      "case.json", saved_case(R"("family": "contraction")",
                              R"("dtype": "fp16", "tile_m": 32, "tile_n": 32, "tile_k": 8,
                                 "warp_m": 1, "warp_n": 1, "warp_tile_m": 32, "warp_tile_n": 32,
                                 "warp_tile_k": 8, "vector_size_a": 1, "vector_size_b": 1,
                                 "vector_size_c": 1)"));
  const toolchain::Captured run =
      wavecheck({"crosscheck", "export", scratch / "all", "--saved", saved});
  CHECK(run.status == 0);
  CHECK_THAT(run.output, contains("gfx950        1 case\ngfx1100       0 cases\n"));
  CHECK_THAT(toolchain::read_file(scratch / "all/cases/gfx90a/cases.bin"),
             contains(R"("problem":{"M0":5},"seed":3)"));

  const auto refused = [&](Words arguments, const std::string& cause) {
    arguments.insert(arguments.begin(), {"crosscheck", "export", scratch / "none"});
    const toolchain::Captured refusal = wavecheck(arguments);
    CHECK(refusal.status == 2);
    CHECK_THAT(refusal.errors, contains(cause));
    CHECK_FALSE(fs::exists(scratch / "none"));
  };
  refused({"--saved", saved, "--arch", "nvidia"},
          "on nvidia its config breaks the rule matrix_shape");
  const std::string program =
      saved_case(R"("source": "a.hip", "compiler_arguments": [])", R"("N": 2)");
  refused({"--saved", scratch.file("program.json", program)},
          "build a.hip with -D for each of N=2");
  refused({"--saved", saved, "--seed", "2"}, "excludes");
  refused({"--arch", "sm_90"}, "gfx1250, nvidia");
  refused({"--family", "softmax"}, "tdm, conversions");
  refused({"--family", "tdm", "--arch", "nvidia"}, "these cards have none of these families");
  refused({"--blocks", "4097"}, "from 0 to 4096");
  CHECK_THAT(wavecheck({"crosscheck", "export", scratch / "all", "--saved", saved}).errors,
             contains("is no empty folder"));
  CHECK(wavecheck({"crosscheck", "--cases", "1", "export", scratch / "none"}).status == 2);
}

TEST_CASE("an exported folder builds with nvcc") {
  if (toolchain::capture({{"sh", "-c", "command -v nvcc"}}).status != 0)
    return skip("there is no nvcc");
  const Folder scratch;
  require_success(wavecheck({"crosscheck", "export", scratch / "card", "--arch", "nvidia",
                             "--cases", "1", "--seed", "6", "--blocks", "1"}));
  build(scratch / "card", "sm_90");
  CHECK_THAT(toolchain::read_file(scratch / "card/build/build.txt"),
             contains("sm_90\nCuda compilation tools"));

  require_success(configure(scratch / "card", "sm_86"));
  CHECK_THAT(toolchain::capture({{"cmake", "--build", scratch / "card/build"}}).output,
             contains("No cases were exported for sm_86"));
}

// ROCm 6 and 7 bring an older clang than wavecheck's own, with other rules for host and device.
TEST_CASE("the exported kernels compile with clang 19") {
  if (toolchain::capture({{"sh", "-c", "command -v clang++-19"}}).status != 0)
    return skip("there is no clang++-19");
  const Folder scratch;
  const std::string folder = scratch / "card";
  require_success(wavecheck({"crosscheck", "export", folder, "--arch", "gfx942", "--cases", "8"}));
  Words command{
      "clang++-19", "-std=c++20", "-I" + folder,  "--cuda-device-only", "--offload-arch=gfx942",
      "-nogpuinc",  "-nogpulib",  "-fsyntax-only"};
  for (const fs::path& file : fs::directory_iterator(folder + "/cases/gfx942"))
    if (file.extension() == ".hip") command.push_back(file);
  require_success(toolchain::capture({command}));
}

}  // namespace
}  // namespace wavecheck::test
