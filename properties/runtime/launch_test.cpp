#include "model/runtime/limits.hpp"
#include "model/runtime/locator.hpp"
#include "model/target/unsupported.hpp"
#include "properties/runtime/rig.hpp"

namespace wavecheck::runtime {
namespace {

using test::contains;
using enum Refused::Cause;

std::string place(const std::string& mark) {
  return "kernels.hip:" + std::to_string(test::marked_line("kernels.hip", mark)) + ":";
}

TEST_CASE("arguments arrive packed or by pointers") {
  Rig rig(GENERATE("kernels_v4", "kernels_v5"));
  struct Mixed {
    char small;
    double wide;
  };
  const struct {
    char a;
    Mixed b;
    short c;
    u64 out;
  } packed{1, {20, 0.5}, 300, rig.buffer(8)};
  const auto bytes = std::as_bytes(std::span(&packed, 1));
  rig.device.launch(rig.kernel("add_up"), {}, bytes);
  CHECK(rig.read<double>(packed.out)[0] == 321.5);
  rig.launch("add_up", {}, char{2}, packed.b, short{-300}, packed.out);
  CHECK(rig.read<double>(packed.out)[0] == -277.5);

  std::array<int, 4000> large{};
  large.back() = 7;
  rig.launch("last_of", {}, packed.out, large);
  CHECK(rig.read<int>(packed.out)[0] == 7);
  CHECK(rig.device.findings().empty());

  check_refused(bad_arguments, "take 40 bytes, but it was given 39",
                [&] { rig.device.launch(rig.kernel("add_up"), {}, bytes.first(39)); });
  check_refused(bad_arguments, "argument 1 is null",
                [&] { arguments_at(rig.kernel("add_up"), nullptr); });
}

TEST_CASE("a kernel sees the shape of its launch") {
  Rig rig(GENERATE("kernels_v4", "kernels_v5"));
  const u64 out = rig.buffer(28);
  const LaunchShape shape =
      GENERATE(LaunchShape{{2, 3, 4}, {7, 5, 3}, 100},
               LaunchShape{{14, 15, 12}, {7, 5, 3}, 100, LaunchShape::Unit::work_items});
  rig.launch("describe_launch", shape, out);
  CHECK(rig.read<u32>(out, 7) == std::vector<u32>{7, 5, 3, 14, 15, 12, 100});
}

TEST_CASE("a grid of work-items may end in a short workgroup") {
  Rig rig("services");
  const u64 out = rig.buffer(12);
  rig.device.write(out, std::array<std::byte, 12>{});
  rig.launch("describe_grid", {{100, 6}, {64, 2}, 0, LaunchShape::Unit::work_items}, out);
  CHECK(rig.read<u32>(out, 3) == std::vector<u32>{600, 2, 3});
}

TEST_CASE("a launch that a card would refuse is refused with the cause") {
  Rig rig;
  const auto refused = [&](Refused::Cause cause, const char* part, const LaunchShape& shape) {
    check_refused(cause, part, [&] { rig.launch("read_lds", shape, u64{0}, 0); });
  };
  refused(bad_launch_shape, "cannot launch read_lds: the grid (1,0,1)", {.grid = {1, 0}});
  refused(bad_launch_shape, "the workgroup (0,1,1) is empty", {.workgroup = {0}});
  refused(bad_launch_shape, "more than 1,024", {.workgroup = {1U << 31, 1U << 31, 4}});
  refused(past_launch_bounds, "launch bounds allow 256", {.workgroup = {257}});
  refused(bad_launch_shape, "2^32 or more", {{1 << 24}, {256}});
  refused(bad_launch_shape, "2^64 or more", {.grid = {1U << 31, 1U << 31, 4}});
  refused(bad_launch_shape, "short workgroup", {{65}, {64}, 0, LaunchShape::Unit::work_items});
  refused(out_of_resources, "65,537 bytes of LDS (16,384 static, 49,153 dynamic)",
          {.dynamic_lds_bytes = 49153});
}

TEST_CASE("the later targets have limits and a wave size of their own") {
  Rig rig("cluster", "gfx1250");
  check_refused(bad_launch_shape, "more than 65,536 workgroups along y or z",
                [&] { rig.launch("plain", {.grid = {1, 65537}}); });
  CHECK_NOTHROW(Rig("wave64", "gfx1100").launch("plain", {}));
}

TEST_CASE("occupancy is limited by waves, LDS and registers") {
  Rig rig;
  CHECK(rig.device.occupancy(rig.kernel("empty"), 64, 0) == 32);
  CHECK(rig.device.occupancy(rig.kernel("empty"), 1024, 0) == 2);
  CHECK(rig.device.occupancy(rig.kernel("read_lds"), 64, 0) == 4);
  CHECK(rig.device.occupancy(rig.kernel("read_lds"), 64, 1) == 3);
  CHECK(rig.device.occupancy(rig.kernel("read_lds"), 64, ~u64{0}) == 0);
  CHECK(rig.device.occupancy(rig.kernel("read_lds"), 257, 0) == 0);
  Kernel hungry = rig.kernel("empty");
  hungry.info.vgprs = 129;
  CHECK(rig.device.occupancy(hungry, 256, 0) == 3);
}

TEST_CASE("on RDNA a multiprocessor is two compute units") {
  Rig rig("services", "gfx1100");
  const Target& target = rig.device.target();
  Kernel kernel = rig.kernel("double_it");
  CHECK(multiprocessors(target) == 48);
  CHECK(rig.device.occupancy(kernel, 256, 0) == 8);
  CHECK(filling_grid(target, kernel, 256, 0) == 48 * 8);
  CHECK(filling_grid(target, kernel, 256, 32768) == 48 * 2);
  kernel.descriptor.workgroup_processor_mode = false;
  CHECK(rig.device.occupancy(kernel, 256, 0) == 4);
  CHECK(filling_grid(target, kernel, 256, 0) == 96 * 4);
}

TEST_CASE("a dynamic stack is the greater of the limit and the fixed frame, not their sum") {
  Rig rig;
  Kernel kernel = rig.kernel("recurse");
  const auto scratch_with = [&](u32 fixed) {
    kernel.descriptor.scratch_bytes = fixed;
    return check_shape(rig.device.target(), kernel, {}, rig.device.stack_limit()).scratch_bytes;
  };
  CHECK(scratch_with(900) == 1024);
  CHECK(scratch_with(2000) == 2000);
}

TEST_CASE("an overrun is one finding at its source line, and the other lanes are served") {
  int announced = 0;
  Rig rig("kernels_v5", GENERATE("gfx90a", "gfx942"),
          {.checks = check::Selection::none(), .on_finding = [&](const auto&) { ++announced; }});
  const u64 out = rig.buffer(70 * 4);
  rig.launch("number_lanes", {{3}, {128}}, out);
  CHECK(rig.read<u32>(out, 70).back() == 69);
  REQUIRE(announced == 1);
  CHECK_THAT(to_text(rig.device.findings().at(0)),
             contains(place("store")) &&
                 contains("write of 4 bytes at offset 280 of the buffer, which has 280 bytes") &&
                 contains("|   out[lane()] = lane();") &&
                 contains("in number_lanes, workgroup (0,0,0), wave 1, lane 6; 174 times in all"));

  rig.device.free(out);
  rig.launch("number_lanes", {}, out);
  CHECK(rig.device.findings().at(1).kind == finding::Kind::use_after_free);
}

TEST_CASE("without debug information a finding has the kernel, the offset and the instruction") {
  Rig rig("kernels_v4");
  rig.launch("number_lanes", {}, u64{0});
  CHECK_THAT(to_text(rig.device.findings().at(0)), contains("number_lanes+0x") &&
                                                       contains("null pointer") &&
                                                       contains("| global_store_dword"));
}

TEST_CASE("a finding inside HIP's headers is placed at the user's line") {
  Rig rig("services");
  rig.launch("describe_grid", {}, u64{0});
  const finding::Location location = rig.device.findings().at(0).location;
  CHECK(location.source.line == test::marked_line("services.hip", "atomic"));
  CHECK_THAT(location.callees.at(0).function, contains("atomicAdd"));

  finding::Location in_library;
  set_frames(in_library, {{"a", "/opt/rocm/include/hip/a.h"},
                          {"b", "/usr/include/rocprim/b.hpp"},
                          {"c", "/usr/include/rocprim/c.hpp"}});
  CHECK(in_library.source.function == "b");
}

TEST_CASE("dynamic LDS extends the static") {
  Rig rig;
  const u64 out = rig.buffer(4);
  rig.launch("read_lds", {.dynamic_lds_bytes = 4}, out, 4096);
  CHECK(rig.device.findings().empty());
  rig.launch("read_lds", {}, out, 4096);
  CHECK_THAT(to_text(rig.device.findings().at(0)),
             contains(place("lds")) && contains("at offset 16,384 of the workgroup's LDS"));
}

TEST_CASE("a dynamic stack has the room that its limit gives") {
  Rig rig("kernels_v5", GENERATE("gfx90a", "gfx942"));
  const u64 out = rig.buffer(4);
  CHECK(rig.device.stack_limit() == 1024);
  rig.device.set_stack_limit(16384);
  rig.launch("recurse", {}, out, 40);
  CHECK(rig.read<int>(out)[0] == 820);
  rig.device.set_stack_limit(65536);
  rig.launch("recurse", {}, out, 200);
  CHECK(rig.read<int>(out)[0] == 20100);
  CHECK(rig.device.findings().empty());
  check_refused(out_of_resources, "131,056", [&] { rig.device.set_stack_limit(1 << 20); });

  // The wave loses its return address with the stack.
  rig.device.set_stack_limit(1024);
  CHECK_THROWS_AS(rig.launch("recurse", {}, out, 40), KernelAborted);
  CHECK_THAT(rig.device.findings().at(0).message, contains("the lane's scratch"));
}

TEST_CASE("a wave that cannot go on names its source line, and the device lives on") {
  Rig rig("kernels_v5", "gfx942", {.threads = GENERATE(1U, 2U)});
  CHECK_THROWS_AS(rig.launch("trap_in", {{4}}, 2), KernelAborted);
  CHECK_THROWS_WITH(rig.launch("trap_in", {{4}}, 2),
                    contains(place("trap")) && contains("in trap_in, workgroup (2,0,0), wave 0"));
  CHECK_THROWS_AS(rig.launch("unmodelled", {}), Unsupported);
  CHECK_THROWS_WITH(rig.launch("unmodelled", {}),
                    contains(place("unmodelled")) && contains("s_rfe_b64"));
  CHECK_NOTHROW(rig.launch("trap_in", {{4}}, 4));
}

}  // namespace
}  // namespace wavecheck::runtime
