#include "model/runtime/device.hpp"
#include "properties/isa/fixtures.hpp"
#include "properties/support/catch.hpp"

namespace wavecheck::check {
namespace {

TEST_CASE("a racing load is a finding if, and only if, its value is used, on any schedule") {
  const std::string arch = GENERATE("gfx90a", "gfx942", "gfx1100", "gfx1250");
  const u64 seed = GENERATE(0U, 1U, 2U, 3U);
  runtime::Device device(target_named(arch),
                         {.seed = seed, .checks = Selection::parse("lds-race,global-race")});
  runtime::Module& module =
      device.load_module(test::fixture("unused_loads." + arch + ".hsaco").span);
  for (const std::string& kernel : device.kernel_names(module)) {
    constexpr u64 kBytes = 4096;
    std::array<u64, 2> buffers{};
    for (u64& buffer : buffers)
      buffer = device.allocate(memory::MemoryKind::device, kBytes, "data");
    device.launch(*device.find_kernel(module, kernel), {{1}, {256}},
                  std::as_bytes(std::span(buffers)));
    const auto findings = device.take_findings();
    INFO(kernel << " on " << arch << ", seed " << seed);
    for (const finding::Finding& finding : findings) UNSCOPED_INFO(to_text(finding));
    CHECK(findings.empty() == kernel.starts_with("unused_"));
  }
}

}  // namespace
}  // namespace wavecheck::check
