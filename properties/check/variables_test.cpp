#include <array>

#include "model/runtime/arguments.hpp"
#include "model/runtime/device.hpp"
#include "properties/isa/fixtures.hpp"
#include "properties/support/catch.hpp"

namespace wavecheck::check {

TEST_CASE("a write just past a module's last variable is out of bounds") {
  runtime::Device device(target_named("gfx942"), {});
  runtime::Module& module = device.load_module(test::fixture("check_variables.gfx942.hsaco").span);
  const auto findings_of_put = [&](int index) {
    const std::array<const void*, 1> arguments{&index};
    const runtime::Kernel& launched = *device.find_kernel(module, "put");
    device.launch(launched, {{1}, {1}}, runtime::arguments_at(launched, arguments.data()));
    return device.take_findings();
  };
  CHECK(findings_of_put(63).empty());
  const auto findings = findings_of_put(64);
  REQUIRE(findings.size() == 1);
  CHECK_THAT(findings[0].message, test::contains("at offset 0 of the padding after histogram"));
}

}  // namespace wavecheck::check
