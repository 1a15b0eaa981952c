// How a user's program is built: the cache, the precompiled header, and one build for many
// problems.
#include "fuzz/compile/preamble.hpp"
#include "fuzz/compile/program_builder.hpp"
#include "properties/fuzz/project.hpp"

namespace wavecheck::fuzz {
namespace {

namespace fs = std::filesystem;
using test::contains;
using test::Project;

TEST_CASE("the cache drops what was used longest ago, and nothing that is not its own") {
  const test::Folder folder;
  const std::string notes = folder.file("notes.txt", std::string(5000, 'x'));
  {
    CacheFolder cache({folder / "", 2500});
    cache.put(std::vector<std::string>{"used", "link"}, std::string(1000, 'a'));
    cache.put(std::vector<std::string>{"old"}, std::string(1000, 'b'));
    for (const fs::path& file : fs::directory_iterator(folder / ""))
      fs::last_write_time(file, fs::last_write_time(file) - std::chrono::hours(1));
    cache.put(std::vector<std::string>{"new"}, std::string(1000, 'c'));
    CHECK(cache.find("used") == std::string(1000, 'a'));
  }
  const CacheFolder cache({folder / ""});
  CHECK((cache.has("used") && cache.has("link") && cache.has("new") && fs::exists(notes)));
  CHECK_FALSE(cache.has("old"));
}

TEST_CASE("a fingerprint changes with a header, and with what an #include would find") {
  const Project project("#include \"a.h\"\n#if __has_include(<b.h>)\n#endif\n", "");
  project.put("second/a.h", "one");
  const Files files{project / "k.hip", project / "second/a.h"};
  const auto fingerprint = [&] {
    return Fingerprints({project / "first", project / "second"}).of(files);
  };
  std::set seen{fingerprint()};
  project.put("first/other.h", "");
  CHECK(seen.contains(fingerprint()));
  for (const char* name : {"second/a.h", "first/a.h", "a.h", "second/b.h"}) {
    project.put(name, "two");
    CHECK(seen.insert(fingerprint()).second);
  }
  CHECK(Fingerprints({}).vouches_for(files));
  project.put("k.hip", "#embed \"table.bin\"\n");
  CHECK_FALSE(Fingerprints({}).vouches_for(files));
}

TEST_CASE("a fingerprint changes if a new header hides one that a macro names") {
  const Project project("# include HEADER\n", "");
  project.put("second/a.h", "");
  const auto fingerprint = [&] {
    return Fingerprints({project / "first", project / "second"})
        .of({project / "k.hip", project / "second/a.h"});
  };
  std::set seen{fingerprint()};
  for (const char* name : {"first/a.h", "a.h"}) {
    project.put(name, "");
    CHECK(seen.insert(fingerprint()).second);
  }
}

TEST_CASE("the cache does not remember that a header was missing") {
  const Project project("#include HEADER\nint main() { launch(); }", R"({"HEADER": "\"a.h\""})");
  CHECK_THAT(project.fuzz().output, contains("(0 passed, 1 failed)"));
  project.put("a.h", test::kLaunch);
  CHECK_THAT(project.fuzz().output, contains("(1 passed, 0 failed)"));
}

TEST_CASE("a program is built with bounds checks, unless its arguments ask for the exact code") {
  const Project project(R"(
    __global__ void fill(int n) {
      __shared__ int tile[SIZE], next[8];
      tile[threadIdx.x] = n;
      __syncthreads();
      if (threadIdx.x < 8) next[threadIdx.x] = n;
      __syncthreads();
      if (tile[n] + next[n] < 0) __builtin_trap();
    }
    int main() { fill<<<1, 64>>>(0); return hipDeviceSynchronize(); })",
                        R"({"SIZE": [60, 64]})");
  CHECK(project.fuzz({"--", "--exact-code"}).status == 0);
  const auto checked = project.fuzz();
  CHECK(checked.status == 66);
  CHECK_THAT(checked.errors, contains("out-of-bounds with SIZE=60"));
}

TEST_CASE("the preamble ends at the first code, and leaves out the parameters' defaults") {
  const Project project("", "");
  project.put("near.h", "");
  const std::string top =
      "// a \\\n comment\n#ifndef N\n#define N 1\n#endif\n/* # */ #include \"near.h\"\r\n"
      "#if A\n#include \"far.h\"\n#endif\n";
  Preamble preamble(top + "#if B\n#define C\nint code;\n#endif\n", project / "", {{"N", 2}});
  CHECK(preamble.bytes() == top.size());
  const std::string first = "\n\n\n\n\n/* # */ #include \"" + project / "near.h" + "\"\r\n";
  CHECK(preamble.text() == first + "#if A\n#include \"far.h\"\n#endif\n");
  preamble.end_before(8);
  CHECK(preamble.text() == first);
  CHECK(Preamble("#ifndef N\n#else\n#endif\n", "", {{"N", 2}}).text() ==
        "#ifndef N\n#else\n#endif\n");
}

TEST_CASE("only the headers before the first that uses a parameter are precompiled") {
  // One side alone uses it, under a name that no search for words would find.
  const Project project(
      "#include <hip/hip_fp16.h>\n#include \"plain.h\"\n#include \"tiled.h\"\n#include "
      "\"late.h\"\n",
      "");
  project.put("plain.h", "#define JOIN(a, b) a##b\nstruct NoGuard {};\n");
  project.put("tiled.h", "#ifdef __HIP_DEVICE_COMPILE__\nint tile = JOIN(TI, LE);\n#endif\n");
  project.put("late.h", "");
  const ProgramCompiler compiler({project / "k.hip", "gfx942"});
  const auto header = precompile(compiler, compiler.ask_for_setup(), {{"TILE", 1}, {"x", 1}}, {});
  REQUIRE(header);
  CHECK(header->inputs.contains(project / "plain.h"));
  CHECK_FALSE(header->inputs.contains(project / "tiled.h"));
  CHECK_FALSE(header->inputs.contains(project / "late.h"));
}

TEST_CASE("a header that turns warnings off still gets each config's parameters") {
  const Project project("#include \"tiled.h\"\nint main() { return launch(), kTile != TILE; }",
                        R"({"TILE": [16, 64]})");
  project.put("tiled.h", std::string(test::kLaunch) + R"(
    #pragma GCC diagnostic ignored "-Wdeprecated"
    #ifndef TILE
    #define TILE 16
    #endif
    constexpr int kTile = TILE;)");
  CHECK_THAT(project.fuzz().output, contains("(2 passed, 0 failed)"));
}

TEST_CASE("a second run compiles nothing, until a header or an argument changes") {
  // The header's kernels must come through the precompiled header.
  const Project project(R"(#include "common.h"
    static_assert(N != 3);
    int main() { return scaled(N) != N * FACTOR; })",
                        R"({"N": [1, 2, 3]})");
  project.put("common.h", R"(
    #ifdef __HIP_DEVICE_COMPILE__
    #include <device.h>
    #else
    constexpr int kFactor = 0;
    #endif
    static __global__ void scale(int* value) { *value *= kFactor; }
    template <class F> __global__ void call(F f) { f(); }
    inline int scaled(int value) {
      int* to;
      if (hipMalloc(&to, 4)) return -1;
      call<<<1, 1>>>([=] __device__ { *to = value; });
      scale<<<1, 1>>>(to);
      return hipMemcpy(&value, to, 4, hipMemcpyDeviceToHost) ? -1 : value;
    })");
  project.put("system/device.h", "constexpr int kFactor = 2;\n");
  const auto fuzz = [&](const std::string& factor) {
    fs::remove_all(project / "wavecheck-failures");
    return project.fuzz({"--", "-isystem", "system", "-DFACTOR=" + factor}).output;
  };
  const auto passes = contains("(2 passed, 0 failed), 1 not valid");
  CHECK_THAT(fuzz("2"), passes && contains("; 3 compiled"));
  CHECK_THAT(fuzz("2"), passes && contains("; 0 compiled"));
  project.put("space.json", R"({"N": 1})");
  project.put("system/device.h", "constexpr int kFactor = 3;\n");
  CHECK_THAT(fuzz("2"), contains("(0 passed, 1 failed)"));
  CHECK_THAT(fuzz("3"), contains("(1 passed, 0 failed)"));
}

TEST_CASE("a header's static device variable survives precompiling") {
  const Project project("#include \"common.h\"\nint main() { return give(N); }",
                        R"({"N": [1, 2]})");
  project.put("common.h", std::string(test::kLaunch) + R"(
    static __device__ int given;
    inline int give(int value) { return launch(), hipMemcpyToSymbol(HIP_SYMBOL(given), &value, 4); })");
  CHECK_THAT(project.fuzz().output, contains("(2 passed, 0 failed)"));
}

TEST_CASE("one build runs many problems, and the config and the problem both shrink") {
  // With a tile of 8 or more, the last partial tile is dropped.
  const Project project(R"(
    __global__ void fill(char* to, int size) {
      if (int at = blockIdx.x * TILE + threadIdx.x; at < size) to[at] = 1;
    }
    int main(int, char** argv) {
      const int size = atoi(argv[1] + 7);
      if (argv[2][0] == 'x') return 77;
      char* to;
      if (hipMallocManaged(&to, size) || hipMemset(to, 0, size)) return 1;
      fill<<<TILE < 8 ? (size + TILE - 1) / TILE : size / TILE, TILE>>>(to, size);
      return hipDeviceSynchronize() || to[size - 1] != 1;
    })",
                        R"({"TILE": [4, 8, 16, 24],
                            "problems": {"size": {"min": 1, "max": 500}, "mode": ["x", "y"]},
                            "arguments": ["--size={size}", "{mode}"],
                            "constraints": ["wave_size % TILE == 0", "size > 2 * TILE"]})");
  const auto run = project.fuzz({"--cases", "12"});
  INFO(run.errors);
  CHECK(run.status == 1);
  CHECK_THAT(run.output, contains("3 configs (1 passed, 2 failed), ") &&
                             contains("problems not supported") && contains("1 failure;"));
  CHECK_THAT(run.errors, contains("wrong-result with TILE=8\non size=17 mode=y\n"));
  CHECK_THAT(project.run({"replay", project.saved_cases().at(0)}).errors,
             contains("wrong-result with TILE=8\non size=17 mode=y\n"));
}

TEST_CASE("a source in another language is refused by name") {
  const Project project("#include <cuda_runtime.h>\nint main() { return N; }", R"({"N": 1})");
  const auto refusal = [&](const std::string& source) {
    const auto run = project.run({"fuzz", "space.json", "--source", source, "--arch", "gfx942"});
    CHECK(run.status == 2);
    return run.errors;
  };
  CHECK_THAT(refusal(project.file("add.py", "import triton")), contains("add.py is Python"));
  CHECK_THAT(refusal(project.file("add.cl", "kernel void add() {}")), contains("is OpenCL"));
  CHECK_THAT(refusal(WAVECHECK), contains("is a program or library that is built already"));
  CHECK_THAT(refusal("k.hip"), contains("k.hip is CUDA"));
}

}  // namespace
}  // namespace wavecheck::fuzz
