// A toy attention for one wave. It has what the benchmarks lack of the things that clang must guard
// on RDNA and gfx1250: chains of WMMA, transcendentals on their results, and atomics after loads.
template <class T, int N>
using Vector __attribute__((ext_vector_type(N))) = T;

#define DEVICE __attribute__((device, always_inline))

using Sums = Vector<float, 8>;
#if defined(__gfx1250__)
using Factor = Vector<_Float16, 16>;
DEVICE Sums multiply(Factor a, Factor b, Sums c) {
  return __builtin_amdgcn_wmma_f32_16x16x32_f16(false, a, false, b, 0, c, false, false);
}
#elif defined(__GFX12__)
using Factor = Vector<_Float16, 8>;
DEVICE Sums multiply(Factor a, Factor b, Sums c) {
  return __builtin_amdgcn_wmma_f32_16x16x16_f16_w32_gfx12(a, b, c);
}
#else
using Factor = Vector<_Float16, 16>;
DEVICE Sums multiply(Factor a, Factor b, Sums c) {
  return __builtin_amdgcn_wmma_f32_16x16x16_f16_w32(a, b, c);
}
#endif

DEVICE Factor as_factor(Sums sums) {
  Factor factor;
  __builtin_memcpy(&factor, &sums, sizeof factor);
  return factor;
}

extern "C" __attribute__((global, amdgpu_flat_work_group_size(32, 32))) void attention(
    const Factor* tiles, Sums* out, int* counts, int steps) {
  __attribute__((shared)) Factor keys[32];
  const unsigned lane = __builtin_amdgcn_workitem_id_x();
  const Factor query = tiles[lane];
  Sums total{};
  for (int step = 1; step <= steps; ++step) {
    keys[lane] = tiles[32 * step + lane];
    const Factor value = tiles[32 * step + (lane ^ 1)];
    __hip_atomic_fetch_add(&counts[lane], step, __ATOMIC_RELAXED, __HIP_MEMORY_SCOPE_AGENT);
    __builtin_amdgcn_fence(__ATOMIC_ACQ_REL, "wavefront");
    Sums scores = multiply(query, keys[lane ^ 16], Sums{});
    scores = multiply(as_factor(scores), query, Sums{});
    for (int i = 0; i < 8; ++i)
      scores[i] = __builtin_amdgcn_rcpf(1 + __builtin_amdgcn_exp2f(scores[i] * 0.5F));
    total = multiply(as_factor(scores), value, total) * 0.25F;
    out[32 * step + lane] = total;
  }
}
