// The compiler's checks of arrays: who builds with them, and what a failed one gives.
#include "properties/cli/wavecheck.hpp"
#include "toolchain/files.hpp"

namespace wavecheck::test {
namespace {

// programs/overruns.hip, built by cc.
class Overruns {
 public:
  explicit Overruns(Words flags) {
    flags.insert(flags.begin(), {"cc", SOURCE_DIR "/programs/overruns.hip", "-o", program_});
    const toolchain::Captured compiler = wavecheck(flags);
    REQUIRE(compiler.errors.empty());
  }

  [[nodiscard]] toolchain::Captured run(const std::string& deed) const {
    return wavecheck({"run", "--", program_, deed});
  }

  void check_that_other_traps_stay_traps() const {
    for (const char* deed : {"assertion", "trap", "macro"})
      CHECK_THAT(run(deed).errors, contains("the kernel trapped") && !contains("out-of-bounds"));
  }

 private:
  toolchain::TemporaryDirectory directory_;
  std::string program_ = directory_.path() / "overruns";
};

TEST_CASE("cc builds with bounds checks, and the program goes on after one has failed") {
  const Overruns program({GENERATE("-O0", "-O2"), "-g"});
  const toolchain::Captured neighbour = program.run("neighbour");
  CHECK(neighbour.status == 66);
  CHECK_THAT(neighbour.errors,
             contains("overruns.hip:17:35: error: out-of-bounds: read outside its") &&
                 contains("lane 63") && !contains("trapped"));
  // What leaves LDS altogether is still one finding, which has the offset.
  CHECK_THAT(program.run("beyond").errors,
             contains("out-of-bounds: write of 4 bytes at offset") && contains(": 1 error"));
  program.check_that_other_traps_stay_traps();
}

TEST_CASE("a failed bounds check is known without debug information") {
  CHECK_THAT(Overruns({"-O2"}).run("neighbour").errors,
             contains("error: out-of-bounds: access outside its array"));
}

TEST_CASE("the sanitizer's own trap is known by its place in the source") {
  const Overruns program({"--exact-code", "-O2", "-g", "-Xclang", "-fsanitize=local-bounds",
                          "-Xclang", "-fsanitize-trap=local-bounds"});
  const toolchain::Captured neighbour = program.run("neighbour");
  CHECK(neighbour.status == 66);
  CHECK_THAT(neighbour.errors, contains("overruns.hip:17:35: error: out-of-bounds: "));
  program.check_that_other_traps_stay_traps();
}

TEST_CASE("the checks are left out with --exact-code") {
  CHECK(Overruns({"-O2", "--exact-code"}).run("neighbour").status == 0);
}

TEST_CASE("the files of -save-temps are left, and the output still has the checks") {
  const toolchain::TemporaryDirectory directory;
  const std::string here = directory.path() / "";
  toolchain::write_file(here + "k.hip",
                        "__attribute__((device)) int at(int i) { int a[2]{}; return a[i]; }\n");
  REQUIRE(wavecheck({"cc", "-nogpuinc", "-nogpulib", "--cuda-device-only", "-save-temps=obj", "-S",
                     "-O0", here + "k.hip", "-o", here + "checked.s"})
              .status == 0);
  const std::string assembly = toolchain::read_file(here + "checked.s");
  CHECK(assembly.find("s_trap") != assembly.rfind("s_trap"));  // the first is the handler's own
  CHECK(std::filesystem::exists(here + "k-hip-amdgcn-amd-amdhsa-gfx942.bc"));
}

TEST_CASE("a source that clang cannot check is built without checks, with a warning") {
  const toolchain::TemporaryDirectory directory;
  const std::string program = directory.path() / "program";
  const std::string source = SOURCE_DIR "/programs/either_space.hip";
  const toolchain::Captured compiler = wavecheck({"cc", "-O2", source, "-o", program});
  CHECK(compiler.errors.starts_with("wavecheck: warning: clang cannot add bounds checks"));
  CHECK(compiler.status == 0);
  CHECK(wavecheck({"run", program}).status == 0);
}

}  // namespace
}  // namespace wavecheck::test
