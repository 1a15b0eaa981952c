// arch: gfx942
// The host copies padding, the written part of a workspace, and an input that it filled in part.
#include <hip/hip_runtime.h>
#define CHECK(e) \
  if ((e) != hipSuccess) return 1

constexpr int N = 64;

struct Hit {
  char kind;
  double distance;
  int index;
};

struct alignas(16) Point {
  float x, y, z;
};

__global__ void trace(const int* seed, Hit* hits, Point* points, float* workspace) {
  const int t = threadIdx.x;
  hits[t].kind = 1;
  hits[t].distance = t;
  hits[t].index = *seed;
  points[t].x = points[t].y = points[t].z = t;
  workspace[t] = t;
}

using Vector3 = float __attribute__((ext_vector_type(3)));

template <class T, class Parameter>
__global__ void place(Parameter* out) {
  T& point = reinterpret_cast<T*>(out)[threadIdx.x];
  point.x = point.y = point.z = threadIdx.x;
}

// The type of a parameter shows the padding, or does not rule it out.
template <class T, class Parameter>
int check_padding() {
  T points[N], *d_points;
  CHECK(hipMalloc(&d_points, sizeof points));
  place<T><<<1, N>>>(reinterpret_cast<Parameter*>(d_points));
  CHECK(hipMemcpy(points, d_points, sizeof points, hipMemcpyDeviceToHost));
  return points[9].z != 9;
}

int main() {
  if (check_padding<Point, Point>() + check_padding<Point, void>() + check_padding<Point, char>() +
          check_padding<Vector3, Vector3>() !=
      0)
    return 1;
  int seeds[N] = {7}, *d_seeds;
  Hit hits[N], *d_hits;
  Point points[N], *d_points;
  float used[N], *workspace;
  CHECK(hipMalloc(&d_seeds, sizeof seeds));
  CHECK(hipMalloc(&d_hits, sizeof hits));
  CHECK(hipMalloc(&d_points, sizeof points));
  CHECK(hipMalloc(&workspace, 4 * sizeof used));
  CHECK(hipMemcpy(d_seeds, seeds, sizeof(int), hipMemcpyHostToDevice));
  trace<<<1, N>>>(d_seeds, d_hits, d_points, workspace);
  CHECK(hipMemcpy(hits, d_hits, sizeof(Hit), hipMemcpyDeviceToHost));
  CHECK(hipMemcpy(hits, d_hits, sizeof hits, hipMemcpyDeviceToHost));
  CHECK(hipMemcpy(points, d_points, sizeof points, hipMemcpyDeviceToHost));
  CHECK(hipMemcpy(used, workspace, sizeof used, hipMemcpyDeviceToHost));
  CHECK(hipMemcpy(seeds, d_seeds, sizeof seeds, hipMemcpyDeviceToHost));
  return hits[9].index != 7 || points[9].z != 9 || used[9] != 9 || seeds[1] != -1;
}
