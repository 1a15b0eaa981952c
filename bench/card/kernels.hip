// The library's kernels in configs that suit large tensors, as C functions for beside_torch.py.
// Tensors are packed, and launches go to the default stream.
#include "device/platform/runtime.hpp"
//
#include "device/contraction/kernel.hpp"
#include "device/elementwise/kernel.hpp"
#include "device/host/contraction.hpp"
#include "device/host/pooling.hpp"
#include "device/pooling/kernel.hpp"

using namespace wavecheck::device;

constexpr ElementwiseConfig kCast{.block_m = 1, .block_n = 2048, .warps = 4, .vector = 4};
constexpr PoolTile kOutputs{.block = 2048, .warps = 4, .warp_tile = 512, .thread_tile = 8};
constexpr PoolTile kTaps{};
// As PyTorch, it keeps a NaN and gives the index of each maximum.
constexpr PoolConfig kPool{.output_index = true, .propagate_nan = true, .m = kOutputs, .n = kTaps};
constexpr ContractionAxis kM{.tile = 128, .warps = 2, .warp_tile = 16, .padded = false};
constexpr ContractionAxis kN{.tile = 128, .warps = 2, .warp_tile = 16, .padded = false};
constexpr ContractionAxis kK{.tile = 32, .warps = 1, .warp_tile = 32, .padded = false};
constexpr ContractionConfig kProduct{.g_rank = 0,
                                     .m = kM,
                                     .n = kN,
                                     .k = kK,
                                     .a = {.vector = 8},
                                     .b = {.vector = 8},
                                     .e = {.vector = 8},
                                     .pipeline = Pipeline::double_buffer,
                                     .remap = {.wgm = 8, .chiplets = 1, .chunk = 1}};
constexpr int kProductWarps = kM.warps * kN.warps;

#define CAST(From, To)                                                                       \
  WAVECHECK_KERNEL(From##_to_##To##_kernel, (kCast.warps * kWaveSize), ElementwiseArguments, \
                   elementwise<From, To, CastPath::packed, kCast>)                           \
  extern "C" void From##_to_##To(int lanes, void* x, void* z, int rows, int columns) {       \
    launch_cast(From##_to_##To##_kernel, lanes, x, z, rows, columns);                        \
  }

static void launch_cast(void (*kernel)(ElementwiseArguments), int lanes, void* x, void* z, int rows,
                        int columns) {
  const int across = ceil_div(columns, kCast.block_n);
  const ElementwiseArguments arguments{.x = {x, {columns}, {1}},
                                       .z = {z, {columns}, {1}},
                                       .rows = shape_of("M", Lengths{rows}),
                                       .columns = shape_of("N", Lengths{columns}),
                                       .blocks_across = Divisor::of(across)};
  kernel<<<ceil_div(rows, kCast.block_m) * across, kCast.warps * lanes>>>(arguments);
}

CAST(fp32, fp16)
CAST(fp32, bf16)
CAST(fp32, fp8_ocp)
CAST(fp16, fp32)

static HostTensor packed(void* data, int element_bytes, const Lengths& lengths) {
  Lengths strides(lengths.size(), 1);
  for (std::size_t axis = lengths.size() - 1; axis > 0; --axis)
    strides[axis - 1] = strides[axis] * lengths[axis];
  return {data, element_bytes, lengths, strides};
}

#define POOL(T)                                                                                    \
  WAVECHECK_KERNEL(pool_##T##_kernel, (kOutputs.warps * kWaveSize), PoolArguments,                 \
                   pool<T, T, kPool>)                                                              \
  extern "C" void pool_##T(int lanes, void* input, void* output, int* index, int images, int side, \
                           int channels, int taps, int stride, int pad) {                          \
    const PoolWindow window{taps, stride, 1, pad, pad};                                            \
    const long long pooled = window.output_length(side);                                           \
    const PoolLaunch launch =                                                                      \
        plan_pooling(kPool, {packed(input, sizeof(T), {images, side, side, channels}),             \
                             packed(output, sizeof(T), {images, pooled, pooled, channels}),        \
                             index,                                                                \
                             {window, window}});                                                   \
    pool_##T##_kernel<<<launch.workgroups, kOutputs.warps * lanes>>>(launch.arguments);            \
  }

POOL(fp16)
POOL(fp32)

WAVECHECK_KERNEL(contract_kernel, (kProductWarps * kWaveSize), ContractionArguments,
                 Contraction<fp16, fp16, Types<>, PassThrough, kProduct>::contract)

// e = a * transposed(b)
extern "C" void contract(int lanes, void* a, void* b, void* e, int side) {
  const auto square = [&](void* data) { return packed(data, sizeof(fp16), {side, side}); };
  const ContractionLaunch launch = plan_contraction(kProduct, {square(a), square(b), square(e)});
  contract_kernel<<<launch.workgroups, kProductWarps * lanes>>>(launch.arguments);
}
