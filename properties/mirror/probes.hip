// Kernels that write down what the device library does. Each takes and gives 32-bit words.

#include "device/grid/remap.hpp"
#include "device/pooling/kernel.hpp"
#include "device/tdm/descriptor.hpp"
#include "device/tile/warp_product.hpp"

namespace wavecheck::device {

struct ProbeArguments {
  const unsigned* in;
  unsigned* out;
};

// The input as a dense matrix of the tile's size.
template <Distribution kDistribution>
WAVECHECK_DEVICE auto load_input(const ProbeArguments& a) {
  constexpr int kColumns = kDistribution.columns.length();
  using Dense = Swizzled<kColumns, Swizzle{.vector = gcd(kColumns, 4)}>;
  return load<kDistribution>(Window{a.in, Dense{}});
}

template <class AnyTile>
WAVECHECK_DEVICE void write_slots(const ProbeArguments& a, const AnyTile& tile) {
  unsigned* next = a.out + thread_id() * AnyTile::kRows * AnyTile::kColumns;
  for_each([&](unsigned value) { *next++ = value; }, tile);
}

// What each thread holds, slot by slot.
template <Distribution kDistribution>
WAVECHECK_DEVICE void holdings(const ProbeArguments& a) {
  write_slots(a, load_input<kDistribution>(a));
}

template <Distribution kDistribution>
WAVECHECK_DEVICE void row_sums(const ProbeArguments& a) {
  write_slots(a,
              reduce(load_input<kDistribution>(a), [](unsigned x, unsigned y) { return x + y; }));
}

// The holdings after a trip through LDS.
template <Distribution kFrom, Distribution kTo, Swizzle kSwizzle>
WAVECHECK_DEVICE void staged(const ProbeArguments& a) {
  WAVECHECK_LDS LdsTile<unsigned, kFrom.rows.length(), kFrom.columns.length(), kSwizzle> lds;
  store(lds.for_writing(), load_input<kFrom>(a));
  barrier();
  write_slots(a, load<kTo>(lds.at(0, 0)));
}

// In: a workgroup, and the rows and columns of the grid. Out: its id, row and column.
template <Remap kRemap>
WAVECHECK_DEVICE void remapped(const ProbeArguments& a) {
  const unsigned* in = a.in + 3 * thread_id();
  unsigned* out = a.out + 3 * thread_id();
  const GridPlace place =
      place_of<kRemap>(in[0], {static_cast<int>(in[1]), static_cast<int>(in[2])});
  out[0] = chiplet_remap<kRemap>(in[0], in[1] * in[2]);
  out[1] = place.row;
  out[2] = place.column;
}

// In: a descriptor, and a value in two words. Out: the descriptor after each change, on its own.
template <class... Changes>
WAVECHECK_DEVICE void descriptors(const ProbeArguments& a, Changes... changes) {
  unsigned* out = a.out;
  const auto apply = [&](auto change) {
    TdmDescriptor descriptor;
    __builtin_memcpy(descriptor.words, a.in, sizeof descriptor.words);
    change(descriptor, a.in[20] | static_cast<unsigned long long>(a.in[21]) << 32);
    for (const unsigned word : descriptor.words) *out++ = word;
  };
  (apply(changes), ...);
}

}  // namespace wavecheck::device
