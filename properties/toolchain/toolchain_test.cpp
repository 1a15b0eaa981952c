#include <algorithm>
#include <csignal>

#include "properties/support/catch.hpp"
#include "toolchain/compiler.hpp"
#include "toolchain/files.hpp"
#include "toolchain/process.hpp"

namespace wavecheck::toolchain {
namespace {

using test::contains;
using Words = std::vector<std::string>;

constexpr std::string_view kKernel =
    "extern \"C\" __attribute__((global)) void fill(int* out) { *out = VALUE; }\n";

// Without the compiler and the options that it always gets.
Words rewritten(const Words& arguments) {
  const Words line = compiler_command(arguments).arguments;
  auto first = line.begin() + 1;
  while (first->starts_with("--config=")) ++first;
  while (*first == "--start-no-unused-arguments")
    first = std::find(first, line.end(), "--end-no-unused-arguments") + 1;
  return {first, std::find(first, line.end(), "--start-no-unused-arguments")};
}

TEST_CASE("arguments reach a program untouched by any shell") {
  const Captured run = capture({{"printf", "%s|", "a b", "$HOME", "*", "; true"}});
  CHECK(run.status == 0);
  CHECK(run.output == "a b|$HOME|*|; true|");
}

TEST_CASE("a process's streams, status and environment are kept apart") {
  const Captured run =
      capture({{"sh", "-c", "echo $WORD; echo two >&2; exit 3"}, {{"WORD", "one"}}});
  CHECK(run.status == 3);
  CHECK(run.output == "one\n");
  CHECK(run.errors == "two\n");
}

TEST_CASE("a process is killed at its time limit") {
  const Captured run = capture({{"sleep", "100"}}, Seconds(0.05));
  CHECK(run.timed_out);
  CHECK(run.status == 128 + SIGKILL);
}

TEST_CASE("what cannot be run or read is named") {
  CHECK_THROWS_WITH(capture({{"no-such-program"}}), contains("no-such-program"));
  CHECK_THROWS_WITH(capture({{"/"}}), contains("Is a directory"));
  CHECK_THROWS_WITH(read_file("/"), contains("Is a directory"));
  CHECK_THROWS_WITH(read_file("/no/such/file"), contains("/no/such/file: No such file"));
}

TEST_CASE("only C++ sources are compiled as HIP") {
  CHECK(rewritten({"a.cpp", "b.hip", "c.o", "d.c", "-o", "e.cpp"}) ==
        Words{"-x", "hip", "a.cpp", "b.hip", "-x", "none", "c.o", "-x", "c", "d.c", "-o", "e.cpp"});
  CHECK(rewritten({"-x", "hip", "a.inc", "libb.a", "libc.so.1"}) ==
        Words{"-x", "hip", "a.inc", "-x", "none", "libb.a", "libc.so.1"});
  CHECK(rewritten({"-xc++", "a.cpp"}) == Words{"-x", "c++", "a.cpp"});
}

TEST_CASE("device code's debug information names the folders that came by -isystem") {
  const TemporaryDirectory folder;
  write_file(folder.path() / "fill.hip", kKernel);
  const Captured assembly = capture(compiler_command(
      {"-gline-tables-only", "-isystem", "/some/library", "-DVALUE=7", "-nogpuinc", "-nogpulib",
       "--cuda-device-only", "-S", folder.path() / "fill.hip", "-o", "-"}));
  CHECK_THAT(assembly.output, contains("-isystem /some/library"));
}

TEST_CASE("source text compiles to the same code object each time") {
  const DeviceOptions options{.arch = "gfx942", .flags = {"-O2", "-g", "-DVALUE=7"}};
  const std::string code = compile_code_object(kKernel, options);
  CHECK(code.starts_with("\177ELF"));
  CHECK((code.find("amdgcn-amd-amdhsa--gfx942") != std::string::npos));
  CHECK((code == compile_code_object(kKernel, options)));
}

TEST_CASE("device code can call the device libraries, with or without the HIP headers") {
  const std::string bare = R"(
    extern "C" __attribute__((device)) float __ocml_sin_f32(float);
    extern "C" __attribute__((global)) void wave(float* x) { *x = __ocml_sin_f32(*x); })";
  CHECK_THROWS_AS(compile_code_object(bare, {.arch = "gfx1250"}), CompileError);
  CHECK_NOTHROW(compile_code_object(bare, {"gfx1250", {"-Werror"}, DeviceSupport::libraries}));
  CHECK_NOTHROW(compile_code_object(
      "#include <hip/hip_runtime.h>\n__global__ void wave(float* x) { *x = sinf(*x); }",
      {"gfx950", {"-Werror"}, DeviceSupport::hip_runtime}));
}

TEST_CASE("a compile error carries the compiler's words") {
  CHECK_THROWS_WITH(compile_code_object(kKernel, {.arch = "gfx942", .file_name = "fill.hip"}),
                    contains("fill.hip:1:") && contains("VALUE"));
}

}  // namespace
}  // namespace wavecheck::toolchain
