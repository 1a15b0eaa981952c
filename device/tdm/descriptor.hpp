// Builds a descriptor of gfx1250's Tensor Data Mover. Plain C++, for the host as well.
//
//   TdmDescriptor descriptor;
//   descriptor.set<tdm::tile_dim(0), 64>().set(tdm::kGlobalAddr, address).set_element_bytes(2);
//
// A setter changes no bit outside its field. A constant that does not fit is a compile error; of a
// value known at run time, the bits that do not fit are dropped. What is constant is folded, so
// only the words with a run-time value cost instructions.
#pragma once

#include "device/tile/basics.hpp"

namespace wavecheck::device {

struct TdmField {
  int word, first_bit, bits;  // it may go on into the next word
};

// The groups start at words 0, 4, 12 and 16. Dimension 0 is the fastest, and sizes count elements.
namespace tdm {

constexpr TdmField kCount{0, 0, 2};  // 0 makes a null descriptor
constexpr TdmField kGatherIndexSize{0, 30, 1};
constexpr TdmField kGatherMode{0, 31, 1};
constexpr TdmField kLdsAddr{1, 0, 32};
constexpr TdmField kGlobalAddr{2, 0, 57};  // of the tile's first element
constexpr TdmField kType{3, 30, 2};
constexpr TdmField kWorkgroupMask{4, 0, 16};
constexpr TdmField kDataSize{4, 16, 2};
constexpr TdmField kAtomicBarrierEnable{4, 18, 1};
constexpr TdmField kIterateEnable{4, 19, 1};
constexpr TdmField kPadEnable{4, 20, 1};
constexpr TdmField kEarlyTimeout{4, 21, 1};
constexpr TdmField kPadInterval{4, 22, 3};
constexpr TdmField kPadAmount{4, 25, 7};
constexpr TdmField kAtomicBarrierAddress{5, 0, 16};

// A bound, measured from the tile's first element.
constexpr TdmField tensor_dim(int d) {
  return Array<TdmField, 5>{{{5, 16, 32}, {6, 16, 32}, {12, 0, 32}, {13, 0, 32}, {17, 16, 32}}}[d];
}
constexpr TdmField tile_dim(int d) {
  return Array<TdmField, 5>{{{7, 16, 16}, {8, 0, 16}, {8, 16, 16}, {15, 16, 16}, {18, 16, 16}}}[d];
}
// The step of dimension d, from 1 on. The manual names it after dimension d - 1.
constexpr TdmField stride_of(int d) {
  return Array<TdmField, 4>{{{9, 0, 48}, {10, 16, 48}, {14, 0, 48}, {16, 0, 48}}}[d - 1];
}

// When iterating, these take the place of dimension 3.
constexpr TdmField kLdsAddrIncrement = tensor_dim(3);
constexpr TdmField kGlobalAddrIncrement = stride_of(3);
constexpr TdmField kIterateCount = tile_dim(3);

// When gathering, the last two groups are sixteen row indices of 16 bits, or eight of 32.
constexpr TdmField gather_index(int position, int bits) {
  return {12 + position * bits / 32, position * bits % 32, bits};
}

}  // namespace tdm

struct TdmDescriptor {
  using Value = unsigned long long;

  unsigned words[20] = {1, 0, 0, 2U << 30};  // active, and of the one type

  constexpr TdmDescriptor& set(TdmField field, Value value) {
    const Value mask = ((Value{1} << field.bits) - 1) << field.first_bit;
    merge(words[field.word], value << field.first_bit, mask);
    if (mask >> 32 != 0) merge(words[field.word + 1], value << field.first_bit >> 32, mask >> 32);
    return *this;
  }

  template <TdmField kField, Value kValue>
  constexpr TdmDescriptor& set() {
    static_assert(kValue >> kField.bits == 0, "the value does not fit the descriptor's field");
    return set(kField, kValue);
  }

  // These encode their values.

  // 1, 2, 4 or 8.
  constexpr TdmDescriptor& set_element_bytes(unsigned bytes) {
    return set(tdm::kDataSize, log2(bytes));
  }

  // After every `interval` bytes (a power of two from 8 to 1024), a load skips `amount` bytes of
  // LDS (a multiple of 4, up to 512).
  constexpr TdmDescriptor& set_padding(unsigned interval, unsigned amount) {
    set(tdm::kPadEnable, 1).set(tdm::kPadInterval, log2(interval / 8));
    return set(tdm::kPadAmount, amount / 4 - 1);
  }

  constexpr TdmDescriptor& set_iteration(unsigned passes, unsigned lds_step, Value global_step) {
    set(tdm::kIterateEnable, 1).set(tdm::kIterateCount, passes - 1);
    return set(tdm::kLdsAddrIncrement, lds_step).set(tdm::kGlobalAddrIncrement, global_step);
  }

  constexpr TdmDescriptor& set_gather(int index_bits) {
    return set(tdm::kGatherMode, 1).set(tdm::kGatherIndexSize, index_bits == 32 ? 1 : 0);
  }

  // The transfer ends with an arrival at the 8-byte barrier at this LDS address.
  constexpr TdmDescriptor& set_barrier(unsigned address) {
    return set(tdm::kAtomicBarrierEnable, 1).set(tdm::kAtomicBarrierAddress, address / 8);
  }

 private:
  static constexpr void merge(unsigned& word, Value bits, Value mask) {
    word = static_cast<unsigned>((word & ~mask) | (bits & mask));
  }
  static constexpr Value log2(unsigned power) { return static_cast<Value>(__builtin_ctz(power)); }
};

}  // namespace wavecheck::device
