// Bounds within an allocation: variables, the blocks of a pool, and the names of arrays in LDS.
#include <array>

#include "model/memory/parts.hpp"
#include "model/runtime/arguments.hpp"
#include "model/runtime/system.hpp"
#include "properties/isa/fixtures.hpp"
#include "properties/support/catch.hpp"

namespace wavecheck::check {
namespace {

using memory::Parts;
using test::contains;

class Rig {
 public:
  explicit Rig(const std::string& target)
      : device(target_named(target), {}),
        module_(device.load_module(test::fixture("check_variables." + target + ".hsaco").span)) {}

  u64 zeros(u64 bytes) {
    const u64 address = device.allocate(memory::MemoryKind::device, bytes, "the pool");
    device.write(address, std::vector<std::byte>(bytes));
    return address;
  }

  u64 variable(const char* name) { return device.find_global(module_, name).value().address; }

  // The messages of the findings, one to a line.
  std::string run(const char* name, int n, u64 a = 0, u64 b = 0, u32 lanes = 64) {
    const std::array<const void*, 3> arguments{&a, &b, &n};
    const runtime::Kernel& kernel = *device.find_kernel(module_, name);
    device.launch(kernel, {{1}, {lanes}}, runtime::arguments_at(kernel, arguments.data()));
    return messages();
  }

  std::string messages() {
    std::string text;
    for (const finding::Finding& finding : device.take_findings())
      text.append(name_of(finding.kind)).append(": ").append(finding.message).append("\n");
    return text;
  }

  runtime::Device device;

 private:
  runtime::Module& module_;
};

std::string each_target() { return GENERATE("gfx90a", "gfx942", "gfx1100", "gfx1250"); }

}  // namespace

TEST_CASE("a kernel that runs from one variable into the next is out of bounds") {
  Rig rig(each_target());
  REQUIRE(rig.variable("high") == rig.variable("low") + 256);
  const u64 a = rig.zeros(1024), b = rig.zeros(1024);
  CHECK(rig.run("fill_low", 0).empty());
  CHECK(rig.run("fill_low", 1) ==
        "out-of-bounds: write of 4 bytes at offset 256 of low, which has 256 bytes; it reaches "
        "into high\n");
  CHECK_THAT(rig.run("fill_high", -1), contains("at offset -4 of high"));
  CHECK(rig.run("filter", 0, a).empty());
  CHECK_THAT(rig.run("filter", 1, a), contains("read of 4 bytes at offset 32 of taps"));
  CHECK(rig.run("look_up", 1, b, a).empty());
  CHECK_THAT(rig.run("look_up", 2, b, a), contains("at offset 256 of low"));
  CHECK(rig.run("wide_store", 240, a, 0, 1).empty());
  CHECK_THAT(rig.run("wide_store", 244, a, 0, 1), contains("of low, which has 256 bytes"));
  CHECK(rig.run("put", 63).empty());
  CHECK_THAT(rig.run("put", 64), contains("at offset 0 of the padding after histogram"));
}

TEST_CASE("a variable's address that the host passes on keeps its bounds") {
  Rig rig(each_target());
  CHECK(rig.run("fill", 0, rig.variable("low")).empty());
  CHECK_THAT(rig.run("fill", 64, rig.variable("low")), contains("at offset 256 of low"));
  CHECK_FALSE(rig.device.copy(rig.variable("low"), rig.zeros(1024), 260));
  CHECK_THAT(rig.messages(), contains("write of 260 bytes at offset 0 of low, which has 256"));
}

TEST_CASE("code that reaches neighbouring variables honestly is silent") {
  Rig rig(each_target());
  CHECK(rig.run("concatenate", 32).empty());
  CHECK(rig.run("second_half_alone", 64).empty());
  CHECK(rig.run("choose_variable", 20).empty());
  CHECK(rig.run("backwards_from_the_end", 1).empty());
  CHECK(rig.run("narrow_atomics", 5).empty());
  CHECK(rig.run("choose_argument", 20, rig.variable("low"), rig.variable("high")).empty());
}

TEST_CASE("the blocks of a pool have bounds of their own") {
  Rig rig(each_target());
  const u64 pool = rig.zeros(4096), other = rig.zeros(1024);
  const u64 first = pool, second = pool + 256, third = pool + 512, apart = pool + 2048;
  Parts& blocks =
      rig.device.system().memory.divide(pool, std::make_shared<Parts>(Parts::Kind::blocks));
  blocks.add({first, 256, "first"});
  blocks.add({second, 256, "second"});
  blocks.add({third, 256, "third"});
  blocks.add({apart, 256, "apart"});

  CHECK(rig.run("copy", 0, second, third).empty());
  CHECK_THAT(rig.run("fill", 1, apart), contains("at offset 256 of apart, which has 256 bytes\n"));
  CHECK_THAT(rig.run("fill", -1, apart), contains("at offset -4 of apart"));
  CHECK_THAT(rig.run("copy", 64, second, third),
             contains("offset 256 of second, which has 256 bytes; it reaches into third"));
  CHECK_THAT(rig.run("fill", -1, third), contains("at offset -4 of third"));
  CHECK_THAT(rig.run("fill", 1, first), contains("at offset 256 of first"));
  CHECK_THAT(rig.run("two_rows", 0, first, other), contains("at offset 256 of first"));

  CHECK(rig.run("choose_argument", 20, second, third).empty());
  CHECK(rig.run("fill", -64, third).empty());  // it is the end of `second` too
  CHECK(rig.run("by_offsets", 64, pool).empty());
  rig.device.write(other, std::as_bytes(std::span(&third, 1)));
  CHECK(rig.run("through_table", 20, second, other).empty());

  CHECK_FALSE(rig.device.copy(second, other, 257));
  CHECK_THAT(rig.messages(), contains("write of 257 bytes at offset 0 of second"));

  REQUIRE(blocks.release(second));
  CHECK(rig.run("fill", 0, second) ==
        "use-after-free: write of 4 bytes at offset 0 of second, which had 256 bytes and has been "
        "released\n");
  blocks.add({second, 256, "again"});
  CHECK(rig.run("fill", 0, second).empty());

  for (const u64 block : {first, second, third, apart}) REQUIRE(blocks.release(block));
  CHECK_THAT(rig.run("fill", 0, first), contains("use-after-free: write of 4 bytes at offset 0"));
  CHECK(rig.run("fill", 0, pool, 0, 1024).empty());  // it is one buffer again
  CHECK(rig.device.copy(pool, other, 1024));
}

TEST_CASE("a finding names the array or the variable") {
  Rig rig(each_target());
  const u64 out = rig.zeros(1024);
  CHECK_THAT(rig.run("racing_tiles", 0, out, 0, 128), contains(" is left["));
  CHECK_THAT(rig.run("racing_tiles", 1, out, 0, 128), contains(" is right["));
  CHECK_THAT(rig.run("racing_tiles", 2, out, 0, 128), contains(" is flags["));
  CHECK_THAT(rig.run("racing_tiles", 3, out, 0, 128), contains(" is exchange["));
  CHECK_THAT(rig.run("racing_tiles", 1000, out, 0, 128),
             contains("(static LDS ends with flags, at offset 1,936)"));
  CHECK_THAT(rig.run("racing_variable", 0, 0, 0, 128), contains(" of high)"));
}

}  // namespace wavecheck::check
