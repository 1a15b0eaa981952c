// `fuzz` and `replay` as users call them.
#include <csignal>

#include "fuzz/campaign/saved_case.hpp"
#include "properties/fuzz/project.hpp"

namespace wavecheck::fuzz {
namespace {

namespace fs = std::filesystem;
using test::contains;

// With a cache that is not the developer's.
toolchain::Captured wavecheck(const test::Words& arguments) {
  static const test::Project home("", "");
  return home.run(arguments);
}

std::string only_file_in(const std::string& folder) {
  const std::vector<fs::path> files(fs::directory_iterator(folder), {});
  REQUIRE(files.size() == 1);
  return files[0];
}

}  // namespace

TEST_CASE("each family passes a short run") {
  const test::Folder folder;
  const auto [family, arch] =
      GENERATE(std::pair("elementwise", "gfx90a"), std::pair("pooling", "gfx1100"),
               std::pair("grid", "gfx950"), std::pair("contraction", "gfx1201"),
               std::pair("tdm", "gfx1250"));
  const auto run =
      wavecheck({"fuzz", "--family", family, "--arch", arch, "--seed", "5", "--configs", "8",
                 "--time", "100", "--cache", folder / "cache", "--failures", folder / "saved"});
  INFO(run.errors);
  CHECK(run.status == 0);
  CHECK(run.output.starts_with("8 configs (8 passed, 0 failed)"));
}

TEST_CASE("kernels that the upstream rules refuse are right") {
  const test::Folder folder;
  const auto [name, rule] = GENERATE(
      std::pair("pool_fp16_2d_max_idx_nonan_32x1_1x1_32x1_1x1", "repeat_factors"),
      std::pair("pool_fp16_2d_max_idx_nonan_192x1_3x1_64x1_2x1", "power_of_two"),
      std::pair("pool_fp32_2d_max_idx_nonan_512x1_1x1_512x1_8x1", "vector_load_alignment"));
  CHECK_THAT(wavecheck({"validate", name, "--family", "pooling", "--arch", "gfx1100", "--rules",
                        "upstream"})
                 .output,
             contains(rule));
  CHECK(wavecheck({"fuzz", name, "--family", "pooling", "--arch", "gfx1100", "--cache",
                   folder / "cache", "--failures", folder / "saved"})
            .output.starts_with("1 config (1 passed"));
}

TEST_CASE("the example's fault is shrunk, reported and replayed") {
  const test::Folder folder;
  const std::string source =
      folder.file("row #<sum>.hip", "#include <hip/hip_fp16.h>\n" +
                                        toolchain::read_file(EXAMPLES "/row_sum/row_sum.hip"));
  // A parameter may have a name that HIP's headers use, and no shell sees a value.
  const std::string space =
      folder.file("space.json", R"x({"ROWS": [1, 2, 16], "LANES": 32, "VECTOR": 4, "UNROLL": [2, 3],
                                                          "THROUGH_LDS": "FLAG", "T": "$(false); `x`"})x");
  const auto run = wavecheck({"fuzz", space, "--source", source, "--arch", "gfx942", "--time",
                              "110", "--failures", folder / "saved", "--report", folder / "out.xml",
                              "--report", folder / "out.sarif", "--", "-DFLAG=true"});
  INFO(run.errors);
  CHECK(run.status == 1);
  CHECK(run.output.starts_with("4 configs (2 passed, 2 failed), 2 not valid;"));
  CHECK_THAT(run.errors, contains("wrong-result with ROWS=1 LANES=32 VECTOR=4 UNROLL=3 ") &&
                             contains("row 0 sums to"));
  CHECK_THAT(toolchain::read_file(folder / "out.xml"),
             contains("row #&lt;sum&gt;.hip") && contains(R"(<failure type="wrong-result")"));
  CHECK_THAT(toolchain::read_file(folder / "out.sarif"),
             contains(R"("ruleId": "wrong-result")") && contains("row%20%23%3Csum%3E.hip"));

  const auto again = wavecheck({"replay", only_file_in(folder / "saved")});
  CHECK(again.status == 1);
  CHECK_THAT(again.errors, contains("row 0 sums to"));
}

TEST_CASE("a finding, a hang and a compile error are failures of their own kinds") {
  const test::Folder folder;
  const std::string source = folder.file("faults.hip", R"(
    __global__ void kernel(volatile int* out) {
      out[FAULT == 1] = 0;
      while (FAULT == 2 && *out == 0) {}
    }
    int main() {
      int* out;
      if (hipMalloc(&out, 4) != hipSuccess) return 1;
      kernel<<<1, 1>>>(out);
    #if FAULT == 3
      return static_assertion_failed;
    #endif
    })");
  const auto run =
      wavecheck({"fuzz", folder.file("space.json", R"({"FAULT": [0, 1, 2, 3]})"), "--source",
                 source, "--arch", "gfx1201", "--time", "110", "--timeout", "5", "--failures",
                 folder / "saved", "--report", folder / "out.json"});
  CHECK(run.status == 66);
  CHECK_THAT(run.errors, contains("out-of-bounds with FAULT=1") && contains("hang with FAULT=2") &&
                             contains("compile-error with FAULT=3"));
  CHECK_THAT(toolchain::read_file(folder / "out.json"),
             contains(R"("line": 3)") && contains(R"("configs_passed": 1)"));
}

TEST_CASE("no parameter is without effect in silence") {
  const test::Folder folder;
  const auto fuzz = [&](const std::string& source, const std::string& header) {
    return wavecheck({"fuzz", folder.file("space.json", R"({"WIDTH": 2, "WITDH": 3})"), "--source",
                      folder.file("k.hip", source), "--arch", "gfx942", "--failures",
                      folder / "saved", "--", "-w", "-include",
                      folder.file("defaults.h", "#pragma once\n" + header)});
  };
  const auto forced =
      fuzz("int main() { return kWidth; }",
           "#ifndef WIDTH\n#define WIDTH 0\n#endif\nconstexpr int kWidth = WIDTH;\n");
  CHECK_THAT(forced.errors, contains("ended with status 2") &&
                                contains("never names the parameter WITDH") &&
                                !contains("never names the parameter WIDTH"));
  const auto overridden = fuzz("#define WIDTH 0\nint main() { return WIDTH; }", "");
  CHECK(overridden.status == 2);
  CHECK_THAT(overridden.errors, contains("k.hip:1:9: this overrides the parameter WIDTH"));
}

TEST_CASE("a saved case outlives a new parameter and a move") {
  const test::Folder folder;
  const std::string source = folder.file(
      "k.hip", test::kLaunch + std::string("int main() { return launch(), OLD * NEW; }"));
  save_case({{"gfx942", "", folder / "gone/k.hip"}, {{{{"OLD", 3}}}, kWrongResult}},
            folder / "saved/old.json");
  const auto run =
      wavecheck({"fuzz", folder.file("space.json", R"({"OLD": 0, "NEW": 0})"), "--source", source,
                 "--arch", "gfx942", "--failures", folder / "saved"});
  CHECK(run.status == 0);
  CHECK_THAT(run.output, contains("1 saved"));
  CHECK_THAT(wavecheck({"replay", folder / "saved/old.json", "--source", source}).errors,
             contains("compile-error with OLD=3"));
}

TEST_CASE("a program that is ended along with the fuzzer has not failed") {
  const test::Folder folder;
  // As a batch system does it, each by itself. The parent of `wavecheck run` is the fuzzer.
  const std::string source = folder.file("k.hip", R"(
    #include <signal.h>
    int main() {
      int fuzzer = 0;
      char path[64];
      snprintf(path, sizeof path, "/proc/%d/stat", getppid());
      if (fscanf(fopen(path, "r"), "%*d %*s %*c %d", &fuzzer) != 1) return SOME;
      kill(fuzzer, SIGTERM);
      raise(SIGTERM);
    })");
  const auto run =
      wavecheck({"fuzz", folder.file("space.json", R"({"SOME": 1})"), "--source", source, "--arch",
                 "gfx942", "--failures", folder / "saved", "--", "-include", "unistd.h"});
  CHECK(run.status == 128 + SIGTERM);
  CHECK_FALSE(fs::exists(folder / "saved"));
}

TEST_CASE("an interruption ends a run with its summary, and two runs may share a cache") {
  const test::Folder folder;
  const toolchain::Command command{{WAVECHECK, "fuzz", "--family", "grid", "--arch", "gfx942",
                                    "--time", "200", "--jobs", "1", "--cache", folder / "cache",
                                    "--failures", folder / "saved"}};
  toolchain::Command detached = command;
  detached.arguments.insert(detached.arguments.begin(), "nohup");
  const toolchain::Process first(detached,
                                 {.output = folder / "first", .errors = folder / "first"});
  const toolchain::Process second(command,
                                  {.output = folder / "second", .errors = folder / "second"});
  for (const char* log : {"first", "second"})
    while (toolchain::read_file(folder / log).find("passed") == std::string::npos &&
           !first.ends_within(toolchain::Seconds(0.02))) {
    }
  first.send(SIGHUP);
  CHECK_FALSE(first.ends_within(toolchain::Seconds(0.3)));
  first.send(SIGINT);
  second.send(SIGKILL);
  CHECK(first.wait().status == 128 + SIGINT);
  CHECK_THAT(toolchain::read_file(folder / "first"), contains(" 0 failed)"));
  toolchain::Command third = command;
  third.arguments.insert(third.arguments.end(), {"--configs", "10"});
  CHECK(toolchain::capture(third).status == 0);
}

TEST_CASE("fuzz and replay refuse what they cannot use") {
  const test::Folder folder;
  const auto refused = [](const test::Words& arguments, const char* message) {
    const auto run = wavecheck(arguments);
    CHECK(run.status == 2);
    CHECK_THAT(run.errors, contains(message));
  };
  const std::string space = folder.file("space.json", R"({"A": 1})");
  refused({"fuzz", space, "--arch", "gfx942"}, "--family or --source");
  refused({"fuzz", space, "--arch", "gfx942", "--source", folder / "none.hip"}, "none.hip");
  refused({"fuzz", folder.file("bad.json", R"({"A-B": 1})"), "--arch", "gfx942", "--source", space},
          "bad.json: A-B: this is no name");
  refused({"fuzz", folder.file("bad.json", R"({"A": "1\n#error"})"), "--arch", "gfx942", "--source",
           space},
          "one line");
  refused({"fuzz", "--family", "grid", "--arch", "gfx942", "--shard", "3/2"}, "--shard");
  refused({"fuzz", "--family", "tdm", "--arch", "gfx942", "--cache", folder / "cache"},
          "no config was valid");
  refused({"fuzz", "--family", "tdm", "--arch", "gfx942", "--shard", "1/2", "--cache",
           folder / "cache"},
          "no config was valid");
  save_case({{"gfx942", "grid"}, {{{{"wmg", 4}}}}}, folder / "edited.json");
  refused({"replay", folder / "edited.json", "--cache", folder / "cache"},
          "edited.json: config.wmg: unknown key");
  refused({"replay", space}, "no saved case");
  refused({"replay", folder.file("case.json", R"({"format": "wavecheck-case", "version": 3})")},
          "reads versions 1 to 2, not 3");
}

}  // namespace wavecheck::fuzz
