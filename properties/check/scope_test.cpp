#include <set>

#include "model/runtime/device.hpp"
#include "properties/isa/fixtures.hpp"
#include "properties/support/catch.hpp"

namespace wavecheck::check {
namespace {

using Names = std::set<std::string>;

// The kernels of a build of scopes.hip that have a finding.
Names kernels_with(const std::string& kind, const std::string& build, const std::string& arch) {
  runtime::Device device(target_named(arch), {.threads = 1, .checks = Selection::parse(kind)});
  runtime::Module& module = device.load_module(test::fixture(build + "." + arch + ".hsaco").span);
  Names found;
  for (const std::string& kernel : device.kernel_names(module)) {
    const std::vector<std::byte> zeros(4 << 10);
    std::array<u64, 2> buffers{};
    for (u64& buffer : buffers) {
      buffer = device.allocate(memory::MemoryKind::device, zeros.size(), "data");
      device.write(buffer, zeros);
    }
    device.launch(*device.find_kernel(module, kernel), {{2}, {256}},
                  std::as_bytes(std::span(buffers)));
    for (const finding::Finding& finding : device.take_findings()) {
      CHECK(name_of(finding.kind) == kind);
      found.insert(kernel);
    }
  }
  return found;
}

Names racy(const std::string& build, const std::string& arch) {
  return kernels_with("global-race", build, arch);
}

const std::string kBareBarrier = "bare_barrier_between_waves";
const std::string kBareRelease = "release_after_bare_barrier";
const std::string kNarrowAtomic = "workgroup_scope_across_workgroups";

TEST_CASE("an atomic races where the code shows that its scope is too narrow") {
  CHECK(racy("scopes", "gfx942").empty());
  CHECK(racy("scopes", "gfx1201") ==
        Names{kBareBarrier, kBareRelease, kNarrowAtomic, "wave_scope_across_waves"});
  CHECK(racy("scopes", "gfx1250") == Names{kBareBarrier, kBareRelease, kNarrowAtomic});
}

TEST_CASE("an acquire on gfx11 needs both invalidations") {
  CHECK(racy("scopes", "gfx1100") ==
        Names{kBareBarrier, kBareRelease, "acquire_of_l0_alone", "acquire_of_l1_alone"});
}

TEST_CASE("CU mode orders the waves of a workgroup, but not for other workgroups") {
  CHECK(racy("scopes_cu_mode", "gfx1100") ==
        Names{kBareRelease, "acquire_of_l0_alone", "acquire_of_l1_alone"});
  CHECK(racy("scopes_cu_mode", "gfx1201") == Names{kBareRelease, kNarrowAtomic});
}

TEST_CASE("with tgsplit a barrier needs its fences") {
  CHECK(racy("scopes_split", GENERATE("gfx90a", "gfx942")) == Names{kBareBarrier, kBareRelease});
}

TEST_CASE("unordered sums of floats are found on request, as instructions or as loops") {
  CHECK(kernels_with("nondeterministic", "scopes", GENERATE("gfx942", "gfx1100", "gfx1201")) ==
        Names{"floats_meet", "floats_meet_in_lds"});
}

TEST_CASE("equal stores are found on request") {
  CHECK(kernels_with("same-value-race", "scopes", "gfx942") ==
        Names{"equal_stores", "equal_stores_of_lanes"});
}

}  // namespace
}  // namespace wavecheck::check
