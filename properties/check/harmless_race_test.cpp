#include <algorithm>
#include <bit>

#include "model/runtime/device.hpp"
#include "properties/isa/fixtures.hpp"
#include "properties/support/catch.hpp"

namespace wavecheck::check {
namespace {

bool is_error(const finding::Finding& found) {
  return severity_of(found) == finding::Severity::error;
}

// Runs each kernel of the file on two buffers of zeros, and reads the second. Those named ok_* must
// be clean, and racy_* must have an error. Those named unsure_* have a warning, or are racy_* if
// the history happens to keep the read that is used; unused_* have a warning at most.
void check_kernels(const std::string& file, const std::string& arch, u32 workgroups) {
  const auto [threads, seed] = GENERATE(table<u32, u64>({{1, 0}, {1, 1}, {1, 2}, {3, 3}}));
  runtime::Device device(
      target_named(arch),
      {.threads = threads, .seed = seed, .checks = Selection::parse("lds-race,global-race")});
  runtime::Module& module = device.load_module(test::fixture(file + "." + arch + ".hsaco").span);
  for (const std::string& kernel : device.kernel_names(module)) {
    std::vector<std::byte> zeros(16 << 10);
    std::array<u64, 2> buffers{};
    for (u64& buffer : buffers) {
      buffer = device.allocate(memory::MemoryKind::device, zeros.size(), "data");
      device.write(buffer, zeros);
    }
    device.launch(*device.find_kernel(module, kernel), {{workgroups}, {256}},
                  std::as_bytes(std::span(buffers)));
    device.read(zeros, buffers[1]);
    const auto findings = device.take_findings();
    INFO(kernel << " on " << arch << ", " << threads << " threads, seed " << seed);
    for (const finding::Finding& finding : findings) UNSCOPED_INFO(to_text(finding));
    if (!kernel.starts_with("unused_")) CHECK(findings.empty() == kernel.starts_with("ok_"));
    if (!kernel.starts_with("unsure_"))
      CHECK(std::ranges::any_of(findings, is_error) == kernel.starts_with("racy_"));
  }
}

TEST_CASE("a racing load is a finding only if its value is used") {
  check_kernels("unused_loads", GENERATE("gfx90a", "gfx942", "gfx1100", "gfx1250"), 1);
}

TEST_CASE("a racing value is followed through selects, scratch and calls, in any workgroup") {
  check_kernels(GENERATE("unused_across", "unused_across_O0"),
                GENERATE("gfx90a", "gfx942", "gfx1100"), 4);
}

TEST_CASE("lanes that store to one place race only if the value that won is used") {
  check_kernels(GENERATE("racing_lanes", "racing_lanes_O0"), GENERATE("gfx942", "gfx1100"), 2);
}

TEST_CASE("lanes that race for a place whose readers cannot be seen give a warning") {
  const bool is_pinned = GENERATE(false, true);
  runtime::Device device(target_named("gfx942"), {.checks = Selection::parse("global-race")});
  runtime::Module& module = device.load_module(test::fixture("racing_lanes.gfx942.hsaco").span);
  const auto verdict_of = [&](const std::string& kernel) {
    std::vector<std::byte> host(4096);
    std::array<u64, 2> buffers{};
    for (u64& buffer : buffers)
      buffer = device.allocate(is_pinned ? memory::MemoryKind::pinned : memory::MemoryKind::device,
                               host.size(), "data");
    device.launch(*device.find_kernel(module, kernel), {{2}, {256}},
                  std::as_bytes(std::span(buffers)));
    for (const u64 buffer : buffers)
      device.hand_back(std::bit_cast<u64>(host.data()), buffer, host.size(), "the launch");
    const auto findings = device.take_findings();
    return std::string(findings.empty()                          ? "clean"
                       : std::ranges::any_of(findings, is_error) ? "error"
                                                                 : name_of(findings[0].symptom));
  };
  CHECK(verdict_of("ok_dummy_slot") == "clean");
  CHECK(verdict_of("ok_dummy_slot_behind_the_results") == "use-unknown");
  CHECK(verdict_of("racy_values_reach_the_host") == "use-unknown");
  CHECK(verdict_of("racy_values_are_read") == "error");
}

TEST_CASE("a value that several waves store may be read back by each") {
  check_kernels("equal_stores", GENERATE("gfx942", "gfx1100"), 6);
}

TEST_CASE("flags and locks are understood in unoptimised code") {
  check_kernels("unoptimised_flags", GENERATE("gfx90a", "gfx942", "gfx1100", "gfx1201"), 4);
}

}  // namespace
}  // namespace wavecheck::check
