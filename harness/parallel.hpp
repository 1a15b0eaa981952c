#pragma once

#include <algorithm>
#include <atomic>
#include <future>
#include <thread>
#include <vector>

namespace wavecheck::harness {

// work(0), ..., work(count - 1), on so many threads or, for 0, on one for each core. If any throws,
// so does this.
template <class Work>
auto in_parallel(std::size_t count, unsigned threads, const Work& work) {
  if (threads == 0) threads = std::max(std::thread::hardware_concurrency(), 1U);
  std::vector<decltype(work(0))> results(count);
  std::atomic<std::size_t> next = 0;
  std::vector<std::future<void>> workers(std::min<std::size_t>(threads, count));
  for (std::future<void>& worker : workers) {
    worker = std::async(std::launch::async, [&] {
      for (std::size_t i = next++; i < count; i = next++) results[i] = work(i);
    });
  }
  for (std::future<void>& worker : workers) worker.get();
  return results;
}

}  // namespace wavecheck::harness
