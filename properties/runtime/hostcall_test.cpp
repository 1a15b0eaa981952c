#include <set>

#include "model/target/unsupported.hpp"
#include "properties/runtime/rig.hpp"

namespace wavecheck::runtime {
namespace {

using test::contains;

TEST_CASE("each lane's printf arrives whole") {
  std::multiset<std::string> lines;
  Rig rig(
      "services", GENERATE("gfx942", "gfx1100", "gfx1250"),
      {.threads = GENERATE(1U, 2U), .on_print = [&](Device::Stream stream, std::string_view text) {
         if (stream == Device::Stream::output) lines.emplace(text);
       }});
  const u64 name = rig.buffer(9);
  rig.device.write(name, std::as_bytes(std::span("8 chars!")));
  const u64 length = rig.buffer(4);
  const auto line = [](int workgroup, int lane) {
    return "8 chars! " + std::to_string(workgroup) + "." + std::to_string(lane) +
           " 0.5, in a line that takes more than one packet\n";
  };

  rig.launch("greet", {{5}, {70}}, name, length);
  std::multiset<std::string> expected;
  for (int i = 0; i < 5 * 70; ++i) expected.insert(line(i / 70, i % 70));
  CHECK(lines == expected);

  rig.launch("greet", {}, name, length);
  CHECK(rig.read<u32>(length)[0] == line(0, 0).size());
  CHECK(rig.device.findings().empty());
}

TEST_CASE("a failed assert prints its condition and aborts the launch") {
  std::string errors;
  Rig rig("services", GENERATE("gfx942", "gfx1100", "gfx1250"),
          {.on_print = [&](Device::Stream stream, std::string_view text) {
            if (stream == Device::Stream::error) errors += text;
          }});
  rig.launch("insist", {}, 1);
  CHECK(errors.empty());
  CHECK_THROWS_AS(rig.launch("insist", {}, 2), KernelAborted);
  CHECK_THAT(errors, contains("services.hip") && contains("value == 1"));
}

}  // namespace
}  // namespace wavecheck::runtime
