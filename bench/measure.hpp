// The command line, timing and result check that every benchmark program shares.
#pragma once

#include <sys/resource.h>

#include <chrono>
#include <cmath>
#include <cstdio>
#include <cstdlib>
#include <ctime>
#include <vector>

namespace wavecheck::bench {

constexpr int kMismatch = 1;
constexpr int kCannotRun = 2;

// Keeps every element index within an int.
constexpr int kMaxScale = 1024;

// argv[index] as the scale, or 1 if it is absent.
inline std::size_t parse_scale(int argc, char** argv, int index = 1) {
  if (argc <= index) return 1;
  char* end = nullptr;
  const long scale = std::strtol(argv[index], &end, 10);
  if (*end != '\0' || scale < 1 || scale > kMaxScale) {
    std::fprintf(stderr, "the scale must be an integer from 1 to %d\n", kMaxScale);
    std::exit(kCannotRun);
  }
  return static_cast<std::size_t>(scale);
}

struct Seconds {
  double wall;
  double cpu;  // user and system, over all threads
};

template <class Work>
Seconds timed(Work work) {
  const std::clock_t cpu_start = std::clock();
  const auto start = std::chrono::steady_clock::now();
  work();
  const std::chrono::duration<double> wall = std::chrono::steady_clock::now() - start;
  return {wall.count(), static_cast<double>(std::clock() - cpu_start) / CLOCKS_PER_SEC};
}

// With the peak resident memory of the whole process.
inline void print_costs(Seconds seconds) {
  rusage usage{};
  getrusage(RUSAGE_SELF, &usage);
  std::printf("cpu_seconds %.9f\nseconds %.9f\npeak_kib %ld\n", seconds.cpu, seconds.wall,
              usage.ru_maxrss);
}

// The output of a workload and the values that it must hold afterwards.
template <class T>
struct Result {
  std::vector<T> out, want;
  double relative_tolerance = 0;

  // Prints the verdict and the costs, and returns the exit status.
  [[nodiscard]] int report(Seconds seconds) const {
    std::size_t wrong = 0;
    for (std::size_t i = 0; i < want.size(); ++i) {
      const double got = out[i];
      const double expected = want[i];
      if (std::fabs(got - expected) <= relative_tolerance * std::fabs(expected)) continue;
      if (wrong++ == 0) std::printf("element %zu: got %.10g, want %.10g\n", i, got, expected);
    }
    if (wrong > 0) std::printf("FAIL: %zu of %zu elements differ\n", wrong, want.size());
    print_costs(seconds);
    return wrong > 0 ? kMismatch : 0;
  }
};

}  // namespace wavecheck::bench
