// wavecheck isa
#include "properties/cli/wavecheck.hpp"

namespace wavecheck::test {
namespace {

std::string built(const std::string& name) { return WAVECHECK_FIXTURES "/" + name; }

TEST_CASE("isa lists the fidelity of a target's instructions") {
  const auto result = wavecheck({"isa", "--arch", "gfx90a"});
  CHECK(result.status == 0);
  CHECK_THAT(result.output,
             contains("\nv_add_f32                                exact\n") &&
                 contains("\nv_exp_f32                                approximate  within") &&
                 contains("\ns_and_b64                                exact\n") &&
                 contains("\ns_setreg_b32                             exact\n") &&
                 contains("\ns_rfe_b64                                unsupported") &&
                 contains("\ngfx90a: 1,135 mnemonics: "));
}

TEST_CASE("isa counts the instructions of a file") {
  const auto result = wavecheck(
      {"isa", built(GENERATE("isa_v4.gfx942.hsaco", "compressed.bundle", "libisa_units.so"))});
  CHECK(result.status == 0);
  CHECK_THAT(result.output, contains("  2  s_endpgm ") && contains(" 0 unsupported\n"));
}

TEST_CASE("isa ends with 69 for a file that holds an unsupported instruction") {
  const auto result = wavecheck({"isa", built("../runtime/runtime_kernels_v5.gfx90a.hsaco")});
  CHECK(result.status == 69);
  CHECK_THAT(result.output,
             contains("1  s_rfe_b64 ") && contains("\ngfx90a: ") && contains(" 1 unsupported\n"));
}

TEST_CASE("isa says what can stop a run although every instruction is supported") {
  CHECK_THAT(wavecheck({"isa", "--arch", "gfx950"}).output,
             contains("\na run can still stop at ds_read_b64_tr_b16, ") &&
                 contains(" and 1 more if only some lanes are active\n"));
}

TEST_CASE("isa decodes a code object for the size of its waves") {
  const auto result = wavecheck({"isa", built("../runtime/runtime_wave64.gfx1100.hsaco")});
  CHECK(result.status == 0);
  CHECK_THAT(result.output, !contains("cannot be launched") && contains(" 0 unsupported\n"));
}

TEST_CASE("isa names what is wrong with its input") {
  const auto refused = [](const Words& arguments, const char* cause) {
    const auto result = wavecheck(arguments);
    CHECK(result.status == 2);
    CHECK_THAT(result.errors, contains(cause));
  };
  refused({"isa", "--arch", "gfx1"}, "unknown target 'gfx1'");
  refused({"isa", built("absent")}, "No such file");
  refused({"isa", WAVECHECK}, "it holds no device code");
  refused({"isa", built("plain.bundle.d")}, "plain.bundle.d: not a code object");
  refused({"isa", "--arch", "gfx90a", built("plain.bundle")},
          "no code for gfx90a; it was built for");
}

}  // namespace
}  // namespace wavecheck::test
