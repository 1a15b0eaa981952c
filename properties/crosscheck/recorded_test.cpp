// h200.json is what an NVIDIA H200 gave for
//   wavecheck crosscheck --results h200.json --configs 3 --cases 3 --seed 6 --blocks 2
// It is also a stored file of version 1, which every release must read.
#include "properties/cli/wavecheck.hpp"
#include "properties/crosscheck/texts.hpp"
#include "properties/families/faulty.hpp"
#include "properties/fuzz/folder.hpp"

namespace wavecheck::test {
namespace {

constexpr const char* kRecorded = WAVECHECK_SOURCE_DIR "/properties/crosscheck/h200.json";

// The kernels may have been edited since the recording; their results may not change.
toolchain::Captured compare(const std::string& text) {
  const Folder folder;
  return wavecheck({"crosscheck", "compare", folder.file("results.json", text), "--any-kernels"});
}

// Replaces the first `old` after `place`.
std::string edited(std::string text, std::string_view place, std::string_view old,
                   std::string_view replacement) {
  return text.replace(text.find(old, text.find(place)), old.size(), replacement);
}

TEST_CASE("the model and Eigen agree with a recorded H200, also from a file with a BOM and CRLF") {
  std::string text = "\xEF\xBB\xBF";
  for (const char letter : toolchain::read_file(kRecorded))
    text += letter == '\n' ? "\r\n" : std::string{letter};
  const toolchain::Captured run = compare(text);
  INFO(run.errors);
  CHECK(run.status == 0);
  CHECK_THAT(run.output, contains("NVIDIA H200 (sm_90), driver 13000\nCuda compilation tools"));
  for (const char* family : {"elementwise", "pooling", "grid", "contraction"})
    CHECK(counts_of(family, run.output) == "3 3 0 0 0 0");
  for (const std::string format : {"fp16", "bf16", "fp8_ocp", "bf8_ocp"})
    CHECK_THAT(run.output, contains("2,097,152 floats convert to " + format));
  CHECK_THAT(run.output,
             contains("cannot check: AMD's machine code, MFMA, WMMA, FNUZ conversions, TDM"));
}

TEST_CASE("a wrong byte from the card is the card's, and a fault in AMD's code the model's") {
  const Faulty faulty("elementwise/bf16_truncated.patch");
  const Folder folder;
  const std::string text =
      with_wrong_byte(with_wrong_byte(toolchain::read_file(kRecorded), "grid"), "conversions");
  const toolchain::Captured run =
      wavecheck({"crosscheck", "compare", folder.file("results.json", text), "--any-kernels",
                 "--kernels", faulty.kernels});
  CHECK(run.status == 1);
  CHECK(counts_of("grid", run.output) == "3 2 1 0 0 0");
  CHECK(counts_of("conversions", run.output) == "4 3 1 0 0 0");
  CHECK(counts_of("contraction", run.output) == "3 2 0 1 0 0");
  CHECK_THAT(run.errors, contains("case 7, grid: the card disagrees\non the card, ids: 1 of 496"));
  CHECK_THAT(run.errors, contains("the floats from 1 to 1.1249999 (0x3f800000 to 0x3f8fffff)"));
  CHECK_THAT(run.errors, contains("case 12, contraction: the model disagrees\n"
                                  "on the card, it agrees with the reference\non the model, e: "));
  CHECK_THAT(run.errors, contains(" --kernels " + toolchain::shell_word(faulty.kernels) + '\n'));
  CHECK_THAT(run.output, !contains("floats convert to fp16"));
}

TEST_CASE("a family of which the card ran no case has not passed") {
  std::string text = toolchain::read_file(kRecorded);
  const auto skip_first_of = [&](const char* place) {
    text = edited(text, place, R"("changed")", R"("skipped": "no memory", "changed")");
  };
  skip_first_of("grid_gfx90a_0\"");
  skip_first_of("grid_gfx942_0\"");
  CHECK(compare(text).status == 0);
  skip_first_of("grid_gfx950_0\"");
  const toolchain::Captured run = compare(text);
  CHECK(run.status == 77);
  CHECK(counts_of("grid", run.output) == "3 0 0 0 0 3");
}

TEST_CASE("results that are cut, edited or from other cases are refused") {
  const std::string text = toolchain::read_file(kRecorded);
  const std::size_t last_case = text.rfind(",\n{\"case\"");
  const auto refused = [](const std::string& results, const std::string& cause, int status = 2) {
    const toolchain::Captured run = compare(results);
    CHECK(run.status == status);
    CHECK(run.output.empty());
    CHECK_THAT(run.errors, contains(cause));
  };
  refused("", "unexpected end of input");
  refused(text.substr(0, last_case), "unexpected end of input");
  refused(text.substr(0, last_case) + "]}", "not whole: they have 15 of 16 cases");
  refused("{}", "these are no results of a runner");
  refused(edited(text, "version", "1", "2"), "reads version 1, not 2");
  refused(edited(text, "processor", "sm_90", "sm_80"), "the GPU is a sm_80", 69);
  refused(edited(text, "\"cases\"", "\"buffers\": \"", "\"buffers\": \"1"),
          "cases[0]: these results are from other cases");
  refused(edited(text, "\"cases\"", "\"M\":", "\"M\":1"), "these results are from other cases");
  refused(edited(text, "\"cases\"", "\"warps\":", "\"warps\":9"), "breaks the rule block_size");
  refused(edited(text, "\"cases\"", "elementwise", "softmax"), "unknown family 'softmax'");
  refused(edited(text, "\"changed\"", "[[", "[[9"), "changed[0][0]: this must be from 0 to 2");
  refused(edited(text, "[[", "\"", "\"AAAA"), "changed[0][2]: this must have");
  refused(edited(text, "[[", "\"", "\"????"), "Invalid Base64 character");
}

}  // namespace
}  // namespace wavecheck::test
