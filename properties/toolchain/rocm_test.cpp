#include "toolchain/rocm.hpp"

#include "properties/cli/wavecheck.hpp"
#include "toolchain/files.hpp"

namespace wavecheck::test {
namespace {

using toolchain::Captured;
using toolchain::make_folder;
using toolchain::write_file;

// A ROCm of headers alone, with an entry point that HIP 5 lacks. Its path holds a space.
struct SmallRocm {
  SmallRocm(int major, int minor) {
    make_folder(root + "/include/hip");
    write_file(root + "/include/hip/hip_version.h",
               "#pragma once\r\n#define HIP_VERSION_MAJOR " + std::to_string(major) +
                   "\r\n#define\tHIP_VERSION_MINOR  " + std::to_string(minor) + "\r\n");
    write_file(root + "/include/hip/hip_runtime.h", R"(
      static constexpr int warpSize = __AMDGCN_WAVEFRONT_SIZE;
      extern "C" int hipGetDevicePropertiesR0600(void*, int);)");
    write_file(source, R"(
      #include <hip/hip_runtime.h>
      #if defined(atomicInc) || !defined(__CLANG_HIP_RUNTIME_WRAPPER_H__)
      #error "the header for HIP 5 is here, or that of clang is not"
      #endif
      #ifdef __HIP_DEVICE_COMPILE__
      static_assert(warpSize == WAVE);
      #endif
      char properties[4096];
      int main() {
        __builtin_printf("%d", hipGetDevicePropertiesR0600(properties, 0) + HIP_VERSION_MAJOR);
      })");
  }

  toolchain::TemporaryDirectory folder;
  std::string root = folder.path() / "a rocm", source = folder.path() / "version.hip";
};

TEST_CASE("cc builds against the HIP that --rocm-path or ROCM_PATH names") {
  const SmallRocm six(6, 2), seven(7, 1);
  const std::string program = six.folder.path() / "program";
  const auto version_of = [&](Words arguments) {
    arguments.insert(arguments.begin(), {WAVECHECK, "cc", six.source, "-o", program});
    const Captured compiler = toolchain::capture({arguments, {{"ROCM_PATH", six.root}}});
    REQUIRE(compiler.errors.empty());
    return wavecheck({"run", "--arch", "gfx942", program}).output;
  };
  CHECK(version_of({"-DWAVE=32", "--offload-arch=gfx1201"}) == "6");
  CHECK(version_of({"-DWAVE=64", "--offload-arch=gfx1100", "-mwavefrontsize64", "--rocm-path",
                    seven.root}) == "7");
  const std::string outer = six.folder.path() / "outer", inner = six.folder.path() / "inner";
  write_file(outer, "--offload-arch=gfx1100\r\n@" + inner + " -DWAVE=6\\4");
  write_file(inner, "'-mwavefrontsize64' --rocm-path=\"" + seven.root + "\"");
  CHECK(version_of({"@" + outer}) == "7");
}

TEST_CASE("a folder that is no ROCm of 5.2 or later is refused with the cause") {
  const SmallRocm old(5, 1), blank(0, 0), good(5, 2);
  const auto find = [](const Words& arguments) { return toolchain::find_rocm(arguments); };
  CHECK_THROWS_WITH(find({"--rocm-path=" + old.root}), contains("has HIP 5.1"));
  CHECK_THROWS_WITH(find({"--rocm-path", blank.root}), contains("gives no version"));
  CHECK_THROWS_WITH(find({"--rocm-path=/no/such"}),
                    contains("--rocm-path is /no/such, which has no include/hip/hip_version.h"));
  CHECK_THROWS_WITH(find({"--rocm-path"}), contains("needs a folder"));
  CHECK(find({"--rocm-path=" + old.root, "--rocm-path", good.root + "/"}).minor == 2);

  // Kernels that use none of HIP's headers need no ROCm.
  const auto with_variable = [&](const char* option) {
    return toolchain::capture({{WAVECHECK, "cc", option, "-E", "-"}, {{"ROCM_PATH", "/no/such"}}});
  };
  CHECK_THAT(with_variable("-O2").errors, contains("ROCM_PATH is /no/such"));
  CHECK(with_variable("-nogpuinc").status == 0);
}

TEST_CASE("a ROCm's own device libraries are taken if they serve every target") {
  const SmallRocm tree(6, 4);
  const std::string bitcode = tree.root + "/amdgcn/bitcode/";
  make_folder(bitcode);
  for (const char* name : {"ocml.bc", "oclc_abi_version_600.bc", "oclc_isa_version_942.bc"})
    write_file(bitcode + name, "");
  const toolchain::Rocm rocm = toolchain::find_rocm({"--rocm-path", tree.root});
  CHECK_THAT(device_library_options(rocm, {"gfx942"}).at(0), contains("a rocm/amdgcn/bitcode"));
  CHECK(device_library_options(rocm, {"gfx942", "gfx1250"}).empty());
  write_file(bitcode + "ocml.bc", "__oclc_daz_opt");
  CHECK(device_library_options(rocm, {"gfx942"}).empty());
}

TEST_CASE("grid.sync(), votes, hsin and directed conversions work on every target") {
  const auto [program, arch, wave] = GENERATE(table<std::string, std::string, std::string>({
      {HEADERS_OPTIMISED, "gfx90a", "64"},
      {HEADERS_OPTIMISED, "gfx942", "64"},
      {HEADERS_OPTIMISED, "gfx950", "64"},
      {HEADERS_OPTIMISED, "gfx1100", "32"},
      {HEADERS_OPTIMISED, "gfx1201", "32"},
      {HEADERS_OPTIMISED, "gfx1250", "32"},
      {HEADERS_UNOPTIMISED, "gfx1201", "32"},
  }));
  const Captured run = wavecheck({"run", "--arch", arch, program});
  CAPTURE(program, arch, run.errors);
  CHECK(run.status == 0);
  CHECK(run.output == "640 rotated, wrapped to 28, votes 6410, wave of " + wave +
                          "\nsin(0.5) is 0.479\n48 of 48 conversions\n");
}

}  // namespace
}  // namespace wavecheck::test
