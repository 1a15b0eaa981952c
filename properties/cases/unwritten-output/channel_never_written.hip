// arch: gfx942
// The gaps have the shape of padding, but the kernels' parameters point to types that have none.
// says: 256 bytes of hipMalloc #1 that nobody wrote
// says: 256 bytes of hipMalloc #2 that nobody wrote
#include <hip/hip_runtime.h>
#define CHECK(e) \
  if ((e) != hipSuccess) return 1

constexpr int N = 64;
#ifdef FIXED
constexpr int kChannels = 4;
#else
constexpr int kChannels = 3;
#endif

struct Image {
  const char* name;
  float4* pixels;
};

__global__ void shade(float* rgba) {
  for (int channel = 0; channel < kChannels; ++channel)
    rgba[4 * threadIdx.x + channel] = threadIdx.x;  // fault
}

__global__ void shade_image(Image image) {
  float4& pixel = image.pixels[threadIdx.x];
  pixel.x = pixel.y = pixel.z = threadIdx.x;
  if (kChannels == 4) pixel.w = 1;
}

int main() {
  float got[4 * N], *rgba;
  Image image{};
  CHECK(hipMalloc(&rgba, sizeof got));
  CHECK(hipMalloc(&image.pixels, sizeof got));
  shade<<<1, N>>>(rgba);
  shade_image<<<1, N>>>(image);
  CHECK(hipMemcpy(got, rgba, sizeof got, hipMemcpyDeviceToHost));
  CHECK(hipMemcpy(got, image.pixels, sizeof got, hipMemcpyDeviceToHost));
}
