#include <cstring>
#include <numeric>

#include "model/layout/base/arithmetic.hpp"
#include "model/layout/tdm/tdm_transfer.hpp"
#include "model/target/unsupported.hpp"
#include "properties/support/catch.hpp"

namespace wavecheck::layout {
namespace {

using namespace tdm;
using test::contains;
using Words = std::array<std::uint32_t, kTdmWords>;
using Dwords = std::vector<std::uint32_t>;

constexpr std::uint32_t kUntouched = 9999;
constexpr std::uint64_t kBase = 0x7000'0000'0000;

// Global dword i holds i + 1, so that a zero in LDS can only be the fill.
struct Memories {
  explicit Memories(std::size_t lds_dwords) : global(1000), lds(lds_dwords, kUntouched) {
    std::iota(global.begin(), global.end(), 1);
  }

  Memories& run(TdmTransfer transfer, TdmDirection direction = TdmDirection::load) {
    transfer.element_bytes = 4;
    transfer.global_address += kBase;
    perform(decode(encode(transfer)), direction, std::as_writable_bytes(std::span(global)), kBase,
            std::as_writable_bytes(std::span(lds)));
    return *this;
  }

  Dwords global, lds;
};

TEST_CASE("TDM words match rocRoller's") {
  CHECK(TdmDescriptor().words() == Words{1, 0, 0, 0x80000000});
  TdmDescriptor addresses =
      TdmDescriptor().set(kLdsAddr, 0x8BADF00D).set(kGlobalAddr, 0x01600DBEEFDEADBD);
  CHECK(addresses.words() == Words{1, 0x8BADF00D, 0xEFDEADBD, 0x81600DBE});
  CHECK(addresses.set(kLdsAddr, 0xDECAFBAD).words() ==
        Words{1, 0xDECAFBAD, 0xEFDEADBD, 0x81600DBE});
  CHECK(addresses.set(kGlobalAddr, 0x00123456'789ABCDE).words() ==
        Words{1, 0xDECAFBAD, 0x789ABCDE, 0x80123456});
  CHECK(encode({.tile = {0x8BAD, 0xDECA, 0xBEEF}, .tensor = {0x8BADF00D, 0x8BADBEEF}}).words() ==
        Words{1, 0, 0, 0x80000000, 0, 0xF00D0000, 0xBEEF8BAD, 0x8BAD8BAD, 0xBEEFDECA});
}

TEST_CASE("every TDM field has its place") {
  CHECK(encode(
            {.element_bytes = 8,
             .tile = {1, 2, 3, 4, 5},
             .tensor = {6, 7, 8, 9, 0xA000B},
             .strides = {1, 0x1111'2222'3333, 0x4444'5555'6666, 0x7777'8888'9999, 0xAAAA'BBBB'CCCC},
             .padding = {{64, 12}},
             .barrier_address = 0x80,
             .workgroup_mask = 0xF,
             .early_timeout = true})
            .words() == Words{1,          0,          0,       0x80000000, 0x04F7000F,
                              0x60010,    0x70000,    0x10000, 0x30002,    0x22223333,
                              0x66661111, 0x44445555, 8,       9,          0x88889999,
                              0x47777,    0xBBBBCCCC, 0xBAAAA, 0x5000A,    0});
  CHECK(encode({.tile = {1, 1}, .iteration = {{3, 4, 0x5'0000'0006}}}).words() ==
        Words{1, 0, 0, 0x80000000, 0x80000, 0, 0, 0x10000, 1, 0, 0, 0, 0, 4, 6, 0x20005});
  CHECK(encode({.tile = {0, 3}, .gather = {{16, {1, 2, 3}}}}).words() ==
        Words{0x80000001, 0, 0, 0x80000000, 0, 0, 0, 0, 3, 0, 0, 0, 0x20001, 3});
  CHECK(encode({.tile = {0, 5}, .gather = {{32, {1, 2, 3, 4, 5}}}}).words() ==
        Words{0xC0000001, 0, 0, 0x80000000, 0, 0, 0, 0, 5, 0, 0, 0, 1, 2, 3, 4, 5});
  Words ones;
  ones.fill(~0U);
  CHECK(TdmDescriptor(ones).set(kGatherMode, 0).reserved_bits() ==
        Words{0x3FFFFFFC, 0, 0, 0x3E000000, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, ~0U});
}

TEST_CASE("a bad TDM descriptor is refused") {
  CHECK_THROWS_WITH(encode({.global_address = 1ULL << 57}),
                    contains("global_addr, a field of 57 bits"));
  CHECK_THROWS_WITH(encode({.tile = {65536}}), contains("tile_dim0, a field of 16 bits"));
  CHECK_THROWS_WITH(encode({.tile = {4, 0, 2}}), "tile_dim1 is 0, but tile_dim2 is not");
  CHECK_THROWS_WITH(encode({.padding = {{24, 4}}}), contains("power of two"));
  CHECK_THROWS_WITH(encode({.barrier_address = 4}), contains("multiple of 8"));
  CHECK_THROWS_WITH(encode({.tile = {4}, .iteration = {{2, 0, 0}}}), contains("rank 2 or 3"));
  CHECK_THROWS_WITH(encode({.tile = {4, 1}, .tensor = {4, 4, 4}, .gather = {{16, {0}}}}),
                    contains("no room for tensor_dim2"));
  CHECK_THROWS_WITH(encode({.tile = {4, 1}, .gather = {{16, {65536}}}}), contains("index0"));
  CHECK_THROWS_WITH(decode(TdmDescriptor().set(kGatherMode, 1).set(kTileDim[1], 17)),
                    contains("at most 16 indices"));
  CHECK_THROWS_WITH(decode(TdmDescriptor().set(kGatherIndexSize, 1)),
                    contains("gather_mode is not"));
  CHECK_THROWS_WITH(decode(TdmDescriptor().set(kCount, 2)), contains("count is 2"));
  CHECK_THROWS_WITH(decode(TdmDescriptor().set(kType, 0)), contains("type is 0"));
  CHECK_THROWS_WITH(TdmDescriptor().field_named("iterate_count"),
                    contains("only with iterate_enable=1"));
}

TEST_CASE("TDM loads and stores ranks 1 to 5 within bounds") {
  const Index tile{3, 2, 2, 3, 2}, tensor{2, 5, 1, 2, 2}, strides{1, 4, 20, 50, 200};
  for (std::size_t rank = 1; rank <= 5; ++rank) {
    TdmTransfer transfer;
    std::copy_n(tile.begin(), rank, transfer.tile.begin());
    std::copy_n(tensor.begin(), rank, transfer.tensor.begin());
    std::copy_n(strides.begin(), rank, transfer.strides.begin());
    const Index slowest_first(tile.rend() - static_cast<std::ptrdiff_t>(rank), tile.rend());
    Memories stored(static_cast<std::size_t>(product(slowest_first)));
    Dwords loaded, wanted_global = stored.global;
    Index at(rank);
    do {
      std::int64_t offset = 0;
      bool inside = true;
      for (std::size_t d = 0; d < rank; ++d) {
        offset += at[rank - 1 - d] * strides[d];
        inside = inside && at[rank - 1 - d] < tensor[d];
      }
      loaded.push_back(inside ? static_cast<std::uint32_t>(offset) + 1 : 0);
      if (inside) wanted_global[static_cast<std::size_t>(offset)] = kUntouched;
    } while (advance(at, slowest_first));
    CHECK(Memories(loaded.size()).run(transfer).lds == loaded);
    CHECK(stored.run(transfer, TdmDirection::store).global == wanted_global);
  }
}

TEST_CASE("TDM copies a window of each element size") {
  constexpr std::uint64_t kPitch = 512, kRows = 32, kColumns = 256, kOrigin = 16 * kPitch + 256;
  for (const std::uint64_t size : {1U, 2U, 4U, 8U}) {
    std::vector<std::byte> global(64 * kPitch * size), lds(kRows * kColumns * size),
        dense(lds.size());
    for (std::size_t i = 0; i < global.size(); ++i) global[i] = static_cast<std::byte>(i % 251);
    TdmTransfer transfer{.global_address = kOrigin * size,
                         .element_bytes = size,
                         .tile = {kColumns, kRows},
                         .tensor = {kColumns, kRows},
                         .strides = {1, kPitch}};
    perform(transfer, TdmDirection::load, global, 0, lds);
    transfer.strides[1] = kColumns;
    perform(transfer, TdmDirection::store, dense, transfer.global_address, lds);
    for (std::uint64_t row = 0; row < kRows; ++row)
      REQUIRE(std::memcmp(&dense[row * kColumns * size], &global[(kOrigin + row * kPitch) * size],
                          kColumns * size) == 0);
  }
}

TEST_CASE("TDM pads loads but not stores") {
  const TdmTransfer transfer{
      .lds_address = 4, .tile = {3, 2}, .tensor = {3, 2}, .strides = {1, 10}, .padding = {{8, 4}}};
  Memories memories(9);
  CHECK(memories.run(transfer).lds ==
        Dwords{kUntouched, 1, 2, kUntouched, 3, 11, kUntouched, 12, 13});
  memories.run(transfer, TdmDirection::store);
  CHECK(memories.global[2] == kUntouched);
  CHECK(memories.global[10] == 3);
}

TEST_CASE("TDM iterates and gathers") {
  TdmTransfer every_other_row{
      .tile = {2, 1}, .tensor = {10, 4}, .strides = {1, 10}, .iteration = {{3, 3, 20}}};
  CHECK(Memories(8).run(every_other_row).lds == Dwords{1, 2, kUntouched, 21, 22, kUntouched, 0, 0});
  every_other_row.tensor[0] = 11;
  CHECK_THROWS_AS(Memories(8).run(every_other_row), Unsupported);

  const TdmTransfer rows{
      .tile = {3, 3}, .tensor = {2, 8}, .strides = {1, 10}, .gather = {{32, {7, 100000, 0}}}};
  CHECK(Memories(9).run(rows).lds == Dwords{71, 72, 0, 0, 0, 0, 1, 2, 0});
  const Dwords scattered = Memories(9).run(rows, TdmDirection::store).global;
  CHECK(std::count(scattered.begin(), scattered.end(), kUntouched) == 4);
  CHECK(scattered[71] == kUntouched);
}

TEST_CASE("TDM arrives on its barrier unless it is null") {
  Memories memories(2);
  memories.lds = {1, 1};
  CHECK(memories.run({.active = false, .barrier_address = 0}).lds == Dwords{1, 1});
  CHECK(memories.run({.barrier_address = 0}).lds == Dwords{0, 1});
  CHECK(memories.run({.barrier_address = 0}).lds == Dwords{7U << 29 | 1, 1});
}

TEST_CASE("a TDM transfer that leaves memory changes nothing") {
  Memories memories(4);
  CHECK_THROWS_WITH(memories.run({.tile = {5}, .tensor = {5}}), contains("needs 20 bytes of LDS"));
  CHECK_THROWS_WITH(memories.run({.tile = {2, 2}, .tensor = {2, 2}, .strides = {1, 999}}),
                    contains("leave global memory"));
  CHECK(memories.lds == Dwords(4, kUntouched));
}

}  // namespace
}  // namespace wavecheck::layout
