// The bits of a descriptor of gfx1250's Tensor Data Mover. For what they do, see tdm_transfer.hpp.
// The law: setting a field changes no other bit, and a value that does not fit is refused.
#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace wavecheck::layout {

// Groups 0 to 3 have 4, 8, 4 and 4 dwords.
constexpr std::size_t kTdmWords = 20;
constexpr std::array<std::size_t, 5> kTdmGroupStarts{0, 4, 12, 16, 20};

struct TdmField {
  std::string_view name;
  int group;
  int first_bit;  // from the start of the group
  int bits;
  bool operator==(const TdmField&) const = default;
};

namespace tdm {

inline constexpr TdmField kCount{"count", 0, 0, 2};
inline constexpr TdmField kGatherIndexSize{"gather_index_size", 0, 30, 1};
inline constexpr TdmField kGatherMode{"gather_mode", 0, 31, 1};
inline constexpr TdmField kLdsAddr{"lds_addr", 0, 32, 32};
inline constexpr TdmField kGlobalAddr{"global_addr", 0, 64, 57};
inline constexpr TdmField kType{"type", 0, 126, 2};
inline constexpr TdmField kWorkgroupMask{"workgroup_mask", 1, 0, 16};
inline constexpr TdmField kDataSize{"data_size", 1, 16, 2};
inline constexpr TdmField kAtomicBarrierEnable{"atomic_barrier_enable", 1, 18, 1};
inline constexpr TdmField kIterateEnable{"iterate_enable", 1, 19, 1};
inline constexpr TdmField kPadEnable{"pad_enable", 1, 20, 1};
inline constexpr TdmField kEarlyTimeout{"early_timeout", 1, 21, 1};
inline constexpr TdmField kPadInterval{"pad_interval", 1, 22, 3};
inline constexpr TdmField kPadAmount{"pad_amount", 1, 25, 7};
inline constexpr TdmField kAtomicBarrierAddress{"atomic_barrier_address", 1, 32, 16};
inline constexpr std::array<TdmField, 5> kTensorDim{{{"tensor_dim0", 1, 48, 32},
                                                     {"tensor_dim1", 1, 80, 32},
                                                     {"tensor_dim2", 2, 0, 32},
                                                     {"tensor_dim3", 2, 32, 32},
                                                     {"tensor_dim4", 3, 48, 32}}};
inline constexpr std::array<TdmField, 5> kTileDim{{{"tile_dim0", 1, 112, 16},
                                                   {"tile_dim1", 1, 128, 16},
                                                   {"tile_dim2", 1, 144, 16},
                                                   {"tile_dim3", 2, 112, 16},
                                                   {"tile_dim4", 3, 80, 16}}};
// Despite its name, stride d is the step of dimension d + 1.
inline constexpr std::array<TdmField, 4> kStride{{{"tensor_dim0_stride", 1, 160, 48},
                                                  {"tensor_dim1_stride", 1, 208, 48},
                                                  {"tensor_dim2_stride", 2, 64, 48},
                                                  {"tensor_dim3_stride", 3, 0, 48}}};
// When iterating, these take the place of dimension 3.
inline constexpr TdmField kLdsAddrIncrement{"lds_addr_increment", 2, 32, 32};
inline constexpr TdmField kGlobalAddrIncrement{"global_addr_increment", 2, 64, 48};
inline constexpr TdmField kIterateCount{"iterate_count", 2, 112, 16};

// When gathering, groups 2 and 3 are sixteen row indices of 16 bits, or eight of 32.
TdmField gather_index(std::size_t position, int bits);

}  // namespace tdm

class TdmDescriptor {
 public:
  // Active, of type 2, and otherwise zero.
  TdmDescriptor();
  // From 12 dwords (groups 0 and 1) or all 20.
  explicit TdmDescriptor(std::span<const std::uint32_t> words);

  const std::array<std::uint32_t, kTdmWords>& words() const { return words_; }
  std::uint64_t get(const TdmField& field) const {
    // No field touches more than two dwords.
    const std::size_t word = kTdmGroupStarts.at(static_cast<std::size_t>(field.group)) +
                             static_cast<std::size_t>(field.first_bit / 32);
    const int shift = field.first_bit % 32;
    std::uint64_t bits = words_.at(word);
    if (shift + field.bits > 32) bits |= std::uint64_t{words_.at(word + 1)} << 32;
    return bits >> shift & ~std::uint64_t{0} >> (64 - field.bits);
  }
  // Throws std::invalid_argument, and changes nothing, if the value is too wide.
  TdmDescriptor& set(const TdmField& field, std::uint64_t value);

  // The fields of the present mode (plain, iterate or gather), in the order of their bits.
  std::vector<TdmField> fields() const;
  // One of fields(). Throws std::invalid_argument, naming the mode that the field needs.
  TdmField field_named(std::string_view name) const;
  // What the field's value means, in a few words.
  std::string explain(const TdmField& field) const;
  // The bits that are set but belong to none of fields().
  std::array<std::uint32_t, kTdmWords> reserved_bits() const;

  bool operator==(const TdmDescriptor&) const = default;

 private:
  std::array<std::uint32_t, kTdmWords> words_{};
};

}  // namespace wavecheck::layout
