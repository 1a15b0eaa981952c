#include "properties/cli/wavecheck.hpp"
#include "toolchain/files.hpp"

namespace wavecheck::test {
namespace {

constexpr const char* kAnswer = SOURCE_DIR "/answer.hip";

void compile_silently(Words arguments) {
  arguments.insert(arguments.begin(), "cc");
  const toolchain::Captured compiler = wavecheck(arguments);
  CHECK(compiler.errors.empty());
  REQUIRE(compiler.status == 0);
}

TEST_CASE("cc links C with an archive of HIP objects, and run overrides the program's RPATH") {
  const toolchain::TemporaryDirectory directory;
  const std::string here = directory.path() / "";
  const std::string rdc = GENERATE("-fno-gpu-rdc", "-fgpu-rdc");
  toolchain::write_file(here + "main.c",
                        "int answer(void);\nint main(void) { return answer(); }\n");
  compile_silently({"-O2", "-Wall", "-Wextra", rdc, "-c", kAnswer, "-o", here + "answer.o"});
  REQUIRE(toolchain::capture({{AR, "rcs", here + "libanswer.a", here + "answer.o"}}).status == 0);
  compile_silently({"-c", here + "main.c", "-o", here + "main.o"});
  const std::string rocm = std::filesystem::path(REAL_LIBRARY).parent_path();
  compile_silently({rdc, here + "main.o", here + "libanswer.a", "-o", here + "program",
                    "-Wl,--disable-new-dtags,-rpath," + rocm});
  CHECK(wavecheck({"run", here + "program"}).status == 42);
}

TEST_CASE("cc forces no header on a source that is built without HIP's") {
  const toolchain::TemporaryDirectory directory;
  const std::string source = directory.path() / "bare.hip";
  toolchain::write_file(source, "__attribute__((device)) int dim3;\n");
  compile_silently({"-nogpuinc", "-nogpulib", "--cuda-device-only", "-fsyntax-only", source});
}

TEST_CASE("cc suggests a target in place of a misspelt one") {
  const toolchain::Captured compiler =
      wavecheck({"cc", "--offload-arch=gfx1511", "-fsyntax-only", kAnswer});
  CHECK(compiler.status == 1);
  CHECK_THAT(compiler.errors, contains("the nearest is gfx1151"));
}

TEST_CASE("cc builds for gfx1030 in waves of 64 lanes, which the oldest headers refuse") {
  const toolchain::TemporaryDirectory directory;
  const std::string source = directory.path() / "tile.hip";
  toolchain::write_file(source, R"(
    #include <hip/hip_runtime.h>
    #include <hip/hip_cooperative_groups.h>
    static_assert(__gfx1030__ && sizeof(lane_mask) == 8);
    __global__ void tile() {
      cooperative_groups::tiled_partition<64>(cooperative_groups::this_thread_block()).sync();
    })");
  compile_silently({"--offload-arch=gfx1030", "-mwavefrontsize64", "--cuda-device-only",
                    "-fsyntax-only", source});
}

TEST_CASE("cc gives device assembly, and the user's own warnings and errors") {
  const toolchain::TemporaryDirectory directory;
  const std::string source = directory.path() / "kernel.cpp";
  toolchain::write_file(source,
                        "#include <hip/hip_runtime.h>\n__global__ void idle() { int unused; }\n");
  const toolchain::Captured assembly = wavecheck(
      {"cc", "--offload-arch=gfx1250", "--cuda-device-only", "-S", "-Wall", source, "-o", "-"});
  CHECK(assembly.status == 0);
  CHECK_THAT(assembly.output, contains("gfx1250") && contains("s_endpgm"));
  CHECK_THAT(assembly.errors,
             contains("unused variable 'unused'") && contains("1 warning generated"));

  const toolchain::Captured missing = wavecheck({"cc", "absent.hip"});
  CHECK(missing.status == 1);
  CHECK_THAT(missing.errors, contains("absent.hip"));
  CHECK(wavecheck({"cc"}).status == 2);
}

}  // namespace
}  // namespace wavecheck::test
