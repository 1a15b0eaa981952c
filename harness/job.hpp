// A job is plain data: all that a runner needs, whether it drives the model or a real GPU.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <type_traits>
#include <vector>

namespace wavecheck::harness {

using Bytes = std::vector<std::byte>;

struct Buffer {
  struct Piece {
    std::uint64_t offset = 0;
    Bytes bytes;
  };

  std::string name;
  std::uint64_t size = 0;
  // In rising order. Only these are written before the launches and read back after them, so a
  // tensor can span gigabytes and cost little. A workspace has none.
  std::vector<Piece> pieces;
};

struct Launch {
  // A place in `arguments` that the runner fills with the address of a buffer.
  struct Pointer {
    std::size_t argument_offset = 0;
    std::size_t buffer = 0;  // an index into Job::buffers
  };

  std::string kernel;  // extern "C"
  std::array<std::uint32_t, 3> workgroups{1, 1, 1};
  std::array<std::uint32_t, 3> threads{1, 1, 1};
  std::uint32_t dynamic_lds_bytes = 0;
  Bytes arguments;
  std::vector<Pointer> pointers;
};

struct Job {
  // Instantiates the kernels. The texts of different configs can be joined into one file.
  std::string text;
  std::vector<Buffer> buffers;
  std::vector<Launch> launches;
};

// Padding would make the bytes of a job differ from run to run.
template <class Arguments>
  requires std::has_unique_object_representations_v<Arguments>
Bytes bytes_of(const Arguments& arguments) {
  const auto bytes = std::as_bytes(std::span(&arguments, 1));
  return {bytes.begin(), bytes.end()};
}

}  // namespace wavecheck::harness
