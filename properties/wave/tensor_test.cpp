#include <algorithm>
#include <cstring>
#include <numeric>
#include <set>

#include "model/layout/tdm/tdm_transfer.hpp"
#include "properties/wave/examples.hpp"
#include "properties/wave/undefined_bits.hpp"

namespace wavecheck::wave {
namespace {

using layout::TdmDescriptor;
using layout::TdmDirection;
using layout::TdmTransfer;
using Dwords = std::vector<u32>;

constexpr u32 kLdsDwords = 1024;
constexpr u32 kInLds = 0x10000;  // LDS starts as kInLds + 0, 1, 2, ...

struct ByteRecorder : Recorder {
  using Bytes = std::multiset<u64>;
  std::array<Bytes, 3> global, lds;  // by kind

  ByteRecorder() : Recorder({.accesses = true, .definedness = true}) {}

  struct Follower : WorkgroupObserver {
    ByteRecorder& recorder;

    explicit Follower(ByteRecorder& to) : recorder(to) {}
    void access(const Site&, const Note&, const Access& access) override { recorder.add(access); }
  };

  std::unique_ptr<const Note> study(const Operation& operation) override {
    auto note = std::make_unique<Note>();
    note->accesses = operation.instruction.mnemonic.starts_with("tensor_");
    return note;
  }
  std::unique_ptr<WorkgroupObserver> follow_workgroups() override {
    return std::make_unique<Follower>(*this);
  }

  void add(const Access& access) {
    Bytes& bytes = (access.space == Space::lds ? lds : global)[static_cast<u32>(access.kind)];
    for (u32 lane = 0; lane < kMaxLanes; ++lane)
      for (u32 byte = 0; (access.lanes >> lane & 1) != 0 && byte < access.bytes; ++byte)
        bytes.insert(access.base + access.offsets[lane] + byte);
  }
};

// Fills LDS and the descriptor's registers from memory, and copies LDS back after the transfer.
struct TensorRig : Rig {
  ByteRecorder recorder;
  const memory::Allocation& image =
      memory().allocate(memory::MemoryKind::device, 4 * kLdsDwords + 80, "image");
  std::string before;  // code to run just before the transfer

  TensorRig() : Rig("gfx1250") {
    observers = {&recorder};
    std::iota(lds().begin(), lds().end(), kInLds);
    image.shadow->define(0, image.size);
    set_pair(0, image.address);
    in.v[0] = lanes_of([](u32 lane) { return 16 * lane; });
  }

  [[nodiscard]] std::span<u32> lds() const {
    return {reinterpret_cast<u32*>(image.data), kLdsDwords};
  }
  [[nodiscard]] Dwords lds(u32 first, u32 count) const {
    return {&lds()[first], &lds()[first] + count};
  }

  void move(const TdmDescriptor& descriptor, TdmDirection direction, bool all_groups = true) {
    std::memcpy(image.data + 4 * kLdsDwords, descriptor.words().data(), 80);
    const std::string each = "\n.irp at,0,512,1024,1536,2048,2560,3072,3584\n";
    run("s_load_b512 s[64:79], s[0:1], 4096\n s_load_b128 s[80:83], s[0:1], 4160" + each +
        "global_load_b128 v[4:7], v0, s[0:1] offset:\\at\n"
        "ds_store_b128 v0, v[4:7] offset:\\at\n .endr\n s_mov_b32 exec_lo, 0\n" +
        before +
        (direction == TdmDirection::load ? "\ntensor_load_to_lds" : "\ntensor_store_from_lds") +
        " s[64:67], s[68:75]" + (all_groups ? ", s[76:79], s[80:83]" : "") +
        "\n s_wait_tensorcnt 0\n s_mov_b32 exec_lo, -1" + each +
        "ds_load_b128 v[4:7], v0 offset:\\at\n"
        "global_store_b128 v0, v[4:7], s[0:1] offset:\\at\n .endr\n");
  }

  // The global address counts from the buffer.
  void move(TdmTransfer transfer, TdmDirection direction, bool all_groups = true) {
    transfer.global_address += buffer_address();
    move(encode(transfer), direction, all_groups);
  }
};

// Three rows of four dwords from rows of 100, of which two rows of three are within the bounds.
TdmTransfer clipped_tile() {
  return {.global_address = 40,
          .lds_address = 8,
          .element_bytes = 4,
          .tile = {4, 3},
          .tensor = {3, 2},
          .strides = {1, 100}};
}

std::vector<TdmTransfer> every_mode() {
  return {{.global_address = 3, .lds_address = 5, .tile = {1001}, .tensor = {998}},
          {.element_bytes = 2,
           .tile = {24, 40},
           .tensor = {21, 37},
           .strides = {1, 77},
           .padding = {{32, 12}}},
          {.element_bytes = 8,
           .tile = {3, 4, 5},
           .tensor = {9, 3, 4},
           .strides = {1, 10, 64},
           .barrier_address = 4088},
          {.element_bytes = 4,
           .tile = {5, 2, 3, 4},
           .tensor = {5, 2, 2, 3},
           .strides = {1, 700, 8, 40}},
          {.tile = {19, 2, 3, 2, 3}, .tensor = {18, 9, 2, 9, 2}, .strides = {1, 20, 50, 200, 999}},
          {.element_bytes = 2,
           .tile = {8, 2},
           .tensor = {16, 7},
           .strides = {1, 16},
           .padding = {{16, 4}},
           .iteration = {{4, 24, 32}}},
          {.element_bytes = 4,
           .tile = {9, 4},
           .tensor = {8, 30},
           .strides = {1, 11},
           .gather = {{32, {29, 1, 30, 7}}}},
          {.tile = {33, 10},
           .tensor = {33, 300},
           .strides = {1, 40},
           .gather = {{16, {9, 8, 7, 299, 5, 4, 3, 2, 65535, 0}}}},
          {.barrier_address = 16},
          {.active = false, .tile = {64}, .tensor = {64}, .barrier_address = 16}};
}

}  // namespace

TEST_CASE("a tensor load fills what is out of bounds with zeros, and skips its padding") {
  TensorRig rig;
  TdmTransfer transfer = clipped_tile();
  transfer.padding = {16, 4};
  rig.move(transfer, TdmDirection::load, false);
  CHECK(rig.lds(1, 16) == Dwords{kInLds + 1, 10, 11, 12, 0, kInLds + 6, 110, 111, 112, 0,
                                 kInLds + 11, 0, 0, 0, 0, kInLds + 16});
  CHECK(rig.recorder.strays.empty());
}

TEST_CASE("a tensor store leaves what is out of bounds") {
  TensorRig rig;
  rig.move(clipped_tile(), TdmDirection::store, false);
  CHECK(Dwords(&rig.buffer()[109], &rig.buffer()[114]) ==
        Dwords{109, kInLds + 6, kInLds + 7, kInLds + 8, 113});
  CHECK(rig.buffer()[210] == 210);
}

TEST_CASE("tensor transfers of every mode follow the host model, and observers see each byte") {
  const auto direction = GENERATE(TdmDirection::load, TdmDirection::store);
  const bool loads = direction == TdmDirection::load;
  for (const TdmTransfer& transfer : every_mode()) {
    CAPTURE(direction, transfer.tile);
    TensorRig rig;
    Dwords global(rig.buffer().begin(), rig.buffer().end());
    Dwords lds = rig.lds(0, kLdsDwords);
    perform(transfer, direction, std::as_writable_bytes(std::span(global)), 0,
            std::as_writable_bytes(std::span(lds)));
    rig.move(transfer, direction);
    CHECK(std::ranges::equal(global, rig.buffer()));
    CHECK(std::ranges::equal(lds, rig.lds()));
    CHECK(rig.recorder.strays.empty());

    ByteRecorder touched;
    for_each_run(transfer, direction, [&](const layout::TdmRun& run) {
      for (u64 byte = 0; byte < run.bytes; ++byte) {
        if (run.in_bounds)
          touched.global[loads ? 0 : 1].insert(rig.buffer_address() + run.global_address + byte);
        if (run.in_bounds || loads) touched.lds[loads ? 1 : 0].insert(run.lds_address + byte);
      }
    });
    for (u64 byte = 0; transfer.active && transfer.barrier_address && byte < 8; ++byte)
      touched.lds[2].insert(*transfer.barrier_address + byte);
    CHECK((rig.recorder.global == touched.global));
    CHECK((rig.recorder.lds == touched.lds));
  }
}

TEST_CASE("a tensor transfer strays from the first byte outside its allocation, or LDS") {
  const auto direction = GENERATE(TdmDirection::load, TdmDirection::store);
  const bool loads = direction == TdmDirection::load;
  TdmTransfer transfer{.tile = {16, 3}, .tensor = {16, 3}, .strides = {1, 16}};
  TensorRig rig;

  SECTION("global memory") {
    transfer.global_address = 4 * Rig::kBufferDwords - 20;
    rig.move(transfer, direction);
    REQUIRE(rig.recorder.strays.size() == 1);
    const StrayAccess& stray = rig.recorder.strays[0];
    CHECK(stray.address == rig.buffer_address() + 4 * Rig::kBufferDwords);
    CHECK(stray.bytes == 12);
    CHECK(stray.kind == (loads ? AccessKind::read : AccessKind::write));
    if (loads) CHECK(rig.lds(4, 2) == Dwords{Rig::kBufferDwords - 1, 0});
    if (!loads) CHECK(rig.buffer().back() == kInLds + 4);
  }
  SECTION("LDS") {
    transfer.lds_address = 4 * kLdsDwords - 47;
    rig.move(transfer, direction);
    REQUIRE(rig.recorder.strays.size() == 1);
    const StrayAccess& stray = rig.recorder.strays[0];
    CHECK(stray.space == Space::lds);
    CHECK(stray.address == 4 * kLdsDwords);
    CHECK(stray.bytes == 1);
  }
  SECTION("the barrier") {
    transfer.barrier_address = 4 * kLdsDwords;
    rig.move(transfer, direction);
    REQUIRE(rig.recorder.strays.size() == 1);
    CHECK(rig.recorder.strays[0].kind == AccessKind::atomic);
  }
}

TEST_CASE("definedness travels with a tensor, and the zeros beyond its bounds are defined") {
  TensorRig rig;
  set_undefined(buffer_of(rig), 11, 0x0ff0);
  for (u32 i = 0; i < 16; ++i) set_undefined(rig.image, i, ~0U);
  rig.move(clipped_tile(), TdmDirection::load);
  Dwords loaded;
  for (u32 i = 1; i < 6; ++i) loaded.push_back(undefined_in(rig.image, i));
  CHECK(loaded == Dwords{~0U, 0, 0x0ff0, 0, 0});
  set_undefined(rig.image, 6, 0x1234);
  rig.move(clipped_tile(), TdmDirection::store);
  CHECK(undefined_in(buffer_of(rig), 110) == 0x1234);
}

TEST_CASE("an undefined register of a tensor descriptor matters only if its field is used") {
  TensorRig rig;
  rig.before = "s_mov_b32 s76, s100\n s_mov_b32 s75, s100\n s_mov_b32 s83, s100";
  rig.move(clipped_tile(), TdmDirection::load);
  CHECK(rig.recorder.uses.empty());
  rig.before = "s_and_b32 s65, s100, 8";
  rig.move(clipped_tile(), TdmDirection::load);
  REQUIRE(rig.recorder.uses.size() == 1);
  CHECK(rig.recorder.uses[0].use == UndefinedUse::Kind::address);
}

TEST_CASE("a tensor descriptor that is invalid, or not modelled, stops the wave by name") {
  namespace tdm = layout::tdm;
  const auto refusal = [](const std::vector<std::pair<layout::TdmField, u64>>& changes,
                          const char* why) {
    TdmDescriptor descriptor = encode(clipped_tile());
    for (const auto& [field, value] : changes) descriptor.set(field, value);
    CHECK_THROWS_WITH(TensorRig().move(descriptor, TdmDirection::load),
                      test::contains("tensor_load_to_lds") && test::contains(why));
  };
  refusal({{tdm::kCount, 2}}, "count is 2");
  refusal({{tdm::kType, 0}}, "type is 0");
  refusal({{tdm::kTileDim[3], 2}}, "tile_dim2 is 0");
  refusal({{tdm::kGatherIndexSize, 1}}, "gather_mode is not");
  refusal({{tdm::kGatherMode, 1}, {tdm::kTileDim[1], 17}}, "at most 16 indices");
  refusal({{tdm::kWorkgroupMask, 3}}, "multicast");
  refusal({{tdm::kTileDim[1], 65535}, {tdm::kTileDim[2], 65535}}, "16 MiB");
  refusal({{tdm::kIterateEnable, 1},
           {tdm::kIterateCount, 1},
           {tdm::kGlobalAddrIncrement, 1},
           {tdm::kStride[0], 2}},
          "overlapping");
}

}  // namespace wavecheck::wave
