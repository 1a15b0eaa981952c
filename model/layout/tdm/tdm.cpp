#include "model/layout/tdm/tdm.hpp"

#include <algorithm>
#include <tuple>

#include "model/layout/base/reject.hpp"

namespace wavecheck::layout {
namespace {

using namespace tdm;

constexpr int kWordBits = 32;
constexpr int kIndexGroupBits = 128;

// Calls visit(word, first bit in the word, first bit in the value, mask) for each dword of a field.
template <class Visit>
void for_each_piece(const TdmField& field, Visit visit) {
  for (int done = 0; done < field.bits;) {
    const int bit = field.first_bit + done;
    const int count = std::min(field.bits - done, kWordBits - bit % kWordBits);
    visit(kTdmGroupStarts.at(static_cast<std::size_t>(field.group)) +
              static_cast<std::size_t>(bit / kWordBits),
          bit % kWordBits, done, ~std::uint32_t{0} >> (kWordBits - count));
    done += count;
  }
}

std::string explain_dimension(const TdmField& field, std::uint64_t value, bool gathers) {
  for (std::size_t d = 0; d < kTileDim.size(); ++d) {
    if (field == kTensorDim[d])
      return fmt::format("bound of dimension {}, counted from global_addr", d);
    if (d > 0 && field == kStride[d - 1])
      return fmt::format("elements in a step of dimension {}", d);
    if (field != kTileDim[d]) continue;
    if (gathers && d > 0) return d == 1 ? "number of row indices" : "ignored when gathering";
    if (value == 0) return d == 0 ? "nothing is moved" : "unused";
    return fmt::format("elements of the tile along dimension {}", d);
  }
  return "row of the tensor";
}

}  // namespace

TdmField tdm::gather_index(std::size_t position, int bits) {
  static constexpr std::string_view kNames[] = {
      "index0", "index1", "index2",  "index3",  "index4",  "index5",  "index6",  "index7",
      "index8", "index9", "index10", "index11", "index12", "index13", "index14", "index15"};
  if (bits != 16 && bits != 32) reject("a gather index has 16 or 32 bits, not {}", bits);
  const auto capacity = static_cast<std::size_t>(2 * kIndexGroupBits / bits);
  if (position >= capacity) reject("a gather has at most {} indices of {} bits", capacity, bits);
  const int first_bit = static_cast<int>(position) * bits;
  return {kNames[position], 2 + first_bit / kIndexGroupBits, first_bit % kIndexGroupBits, bits};
}

TdmDescriptor::TdmDescriptor() { set(kCount, 1).set(kType, 2); }

TdmDescriptor::TdmDescriptor(std::span<const std::uint32_t> words) {
  if (words.size() != kTdmGroupStarts[2] && words.size() != kTdmWords)
    reject("a TDM descriptor has 12 dwords (groups 0 and 1) or 20, not {}", words.size());
  std::ranges::copy(words, words_.begin());
}

TdmDescriptor& TdmDescriptor::set(const TdmField& field, std::uint64_t value) {
  if (value >> field.bits != 0)
    reject("{0} ({0:#x}) does not fit {1}, a field of {2} bit{3}", value, field.name, field.bits,
           field.bits == 1 ? "" : "s");
  for_each_piece(field, [&](std::size_t word, int in_word, int in_value, std::uint32_t mask) {
    const std::uint32_t piece = static_cast<std::uint32_t>(value >> in_value) & mask;
    words_.at(word) = (words_.at(word) & ~(mask << in_word)) | piece << in_word;
  });
  return *this;
}

std::vector<TdmField> TdmDescriptor::fields() const {
  std::vector<TdmField> all{kCount,         kGatherIndexSize, kGatherMode,
                            kLdsAddr,       kGlobalAddr,      kType,
                            kWorkgroupMask, kDataSize,        kAtomicBarrierEnable,
                            kIterateEnable, kPadEnable,       kEarlyTimeout,
                            kPadInterval,   kPadAmount,       kAtomicBarrierAddress};
  for (const std::span<const TdmField> family :
       {std::span<const TdmField>(kTensorDim), {kTileDim}, {kStride}})
    all.insert(all.end(), family.begin(), family.end());
  if (get(kGatherMode) != 0) {
    std::erase_if(all, [](const TdmField& field) { return field.group >= 2; });
    const int bits = 16 << get(kGatherIndexSize);
    for (int i = 0; i < 2 * kIndexGroupBits / bits; ++i)
      all.push_back(gather_index(static_cast<std::size_t>(i), bits));
  } else if (get(kIterateEnable) != 0) {
    std::ranges::replace(all, kTensorDim[3], kLdsAddrIncrement);
    std::ranges::replace(all, kStride[2], kGlobalAddrIncrement);
    std::ranges::replace(all, kTileDim[3], kIterateCount);
  }
  std::ranges::sort(all, {},
                    [](const TdmField& field) { return std::tuple(field.group, field.first_bit); });
  return all;
}

TdmField TdmDescriptor::field_named(std::string_view name) const {
  std::string names;
  for (const TdmField& field : fields()) {
    if (field.name == name) return field;
    names.append(" ").append(field.name);
  }
  const std::pair<TdmDescriptor, std::string_view> modes[] = {
      {TdmDescriptor(), "gather_mode=0 and iterate_enable=0"},
      {TdmDescriptor().set(kIterateEnable, 1), "iterate_enable=1 and gather_mode=0"},
      {TdmDescriptor().set(kGatherMode, 1),
       get(kGatherMode) == 0 ? "gather_mode=1" : "gather_index_size=0"}};
  for (const auto& [descriptor, condition] : modes)
    if (std::ranges::count(descriptor.fields(), name, &TdmField::name) != 0)
      reject("the field {} exists only with {}", name, condition);
  reject("no TDM field is called '{}'; the fields are{}", name, names);
}

std::string TdmDescriptor::explain(const TdmField& field) const {
  const std::uint64_t value = get(field);
  const bool gathers = get(kGatherMode) != 0;
  const auto either = [&](const char* if_clear, const char* if_set) {
    return value == 0 ? if_clear : if_set;
  };
  if (field == kCount)
    return value > 1 ? "must be 0 or 1" : either("null: nothing happens", "active");
  if (field == kType) return value == 2 ? "always 2" : "must be 2";
  if (field == kGatherIndexSize) return either("16-bit row indices", "32-bit row indices");
  if (field == kGatherMode) return either("off", "a load gathers rows, a store scatters them");
  if (field == kLdsAddr) return "byte offset in LDS";
  if (field == kGlobalAddr) return "byte address of the tile's first element";
  if (field == kWorkgroupMask)
    return either("no multicast", "workgroups of the cluster that receive the load");
  if (field == kDataSize) return fmt::format("{}-byte elements", 1 << value);
  if (field == kAtomicBarrierEnable) return either("off", "arrives on an LDS barrier when done");
  if (field == kIterateEnable)
    return either("off", gathers ? "ignored when gathering" : "repeats the tile");
  if (field == kPadEnable) return either("off", "a load leaves gaps in LDS");
  if (field == kEarlyTimeout) return either("off", "for multicast; its effect is unverified");
  if ((field == kPadInterval || field == kPadAmount) && get(kPadEnable) == 0) return "unused";
  if (field == kPadInterval) return fmt::format("a gap after every {} bytes", 8 << value);
  if (field == kPadAmount) return fmt::format("gaps of {} bytes", 4 * (value + 1));
  if (field == kAtomicBarrierAddress)
    return get(kAtomicBarrierEnable) == 0 ? "unused"
                                          : fmt::format("the barrier is at LDS byte {}", 8 * value);
  if (field == kLdsAddrIncrement) return "elements that each pass adds in LDS, before padding";
  if (field == kGlobalAddrIncrement) return "elements that each pass adds in global memory";
  if (field == kIterateCount) return fmt::format("{} pass{}", value + 1, either("", "es"));
  return explain_dimension(field, value, gathers);
}

std::array<std::uint32_t, kTdmWords> TdmDescriptor::reserved_bits() const {
  TdmDescriptor rest = *this;
  for (const TdmField& field : fields()) rest.set(field, 0);
  return rest.words_;
}

}  // namespace wavecheck::layout
