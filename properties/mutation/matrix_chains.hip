// Matrix instructions of each shape and pipeline, in the chains for which the compiler must insert
// wait states. Barriers to its scheduler keep it from filling them with other work.
template <class T, int N>
using Vector __attribute__((ext_vector_type(N))) = T;

#define DEVICE __attribute__((device, always_inline))

DEVICE void keep_order() { __builtin_amdgcn_sched_barrier(0); }

// Leaves a value in vector registers that the compiler knows nothing about.
template <class T>
DEVICE T opaque() {
  T value;
  asm volatile("" : "=v"(value));
  return value;
}

template <class Factor, class Sum, class Multiply>
DEVICE void chains(char* out, Multiply multiply) {
  const auto a = opaque<Factor>();
  const auto c = opaque<Sum>();
  auto* const place = reinterpret_cast<Sum*>(out) + __builtin_amdgcn_workitem_id_x();
  keep_order();
  *place = multiply(a, multiply(a, c));  // an accumulator, and then memory
  keep_order();
  const Sum product = multiply(a, Sum{});
  keep_order();
  *place = product + product;  // vector instructions
  keep_order();
}

#define CHAINS(builtin, Factor, Sum, ...) \
  chains<Factor, Sum>(                    \
      out, [](Factor a, Sum c) { return __builtin_amdgcn_mfma_##builtin(a, a, c, __VA_ARGS__); })
#define PLAIN(builtin, Factor, Sum) CHAINS(builtin, Factor, Sum, 0, 0, 0)
#define SPARSE(builtin, Sum)                                                   \
  chains<H8, Sum>(out, [](H8 b, Sum c) {                                       \
    return __builtin_amdgcn_smfmac_##builtin(b.lo, b, c, opaque<int>(), 0, 0); \
  })

using F4 = Vector<float, 4>;
using F16 = Vector<float, 16>;
using F32 = Vector<float, 32>;
using I4 = Vector<int, 4>;
using I8 = Vector<int, 8>;
using I16 = Vector<int, 16>;
using H4 = Vector<_Float16, 4>;
using H8 = Vector<_Float16, 8>;
using B2 = Vector<short, 2>;
using B4 = Vector<short, 4>;
using F2 = Vector<float, 2>;
using D4 = Vector<double, 4>;

extern "C" __attribute__((global, amdgpu_flat_work_group_size(64, 64))) void matrix_chains(
    char* out) {
  PLAIN(f32_4x4x1f32, float, F4);
  PLAIN(f32_16x16x1f32, float, F16);
  PLAIN(f32_16x16x4f32, float, F4);
  PLAIN(f32_32x32x2f32, float, F16);
  PLAIN(f32_4x4x4f16, H4, F4);
  PLAIN(f32_16x16x4f16, H4, F16);
  PLAIN(f32_32x32x4f16, H4, F32);
  PLAIN(f32_16x16x16f16, H4, F4);
  PLAIN(f32_32x32x8f16, H4, F16);
  PLAIN(i32_16x16x4i8, int, I16);
#ifndef __gfx908__
  PLAIN(f32_16x16x16bf16_1k, B4, F4);
  PLAIN(f64_4x4x4f64, double, double);
  PLAIN(f64_16x16x4f64, double, D4);
#endif
#if defined(__gfx908__) || defined(__gfx90a__)
  PLAIN(f32_32x32x4bf16, B2, F16);
  PLAIN(i32_16x16x16i8, int, I4);
#else
  PLAIN(i32_16x16x32_i8, long, I4);
  PLAIN(f32_32x32x16_fp8_bf8, long, F16);
  SPARSE(f32_16x16x32_f16, F4);
  SPARSE(f32_32x32x16_f16, F16);
#endif
#ifdef __gfx942__
  PLAIN(f32_16x16x8_xf32, F2, F4);
  PLAIN(f32_32x32x4_xf32, F2, F16);
#endif
#ifdef __gfx950__
  PLAIN(f32_16x16x32_f16, H8, F4);
  PLAIN(f32_32x32x16_f16, H8, F16);
  PLAIN(i32_32x32x32_i8, I4, I16);
  CHAINS(scale_f32_16x16x128_f8f6f4, I8, F4, 0, 4, 0, 0, 0, 0);
  CHAINS(scale_f32_32x32x64_f8f6f4, I8, F16, 1, 0, 0, 1, 0, 1);
  CHAINS(scale_f32_32x32x64_f8f6f4, I8, F16, 2, 4, 0, 0, 0, 0);
#endif
}
