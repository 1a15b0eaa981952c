#include <random>
#include <sstream>

#include "model/saved/compressed.hpp"
#include "model/saved/launch_file.hpp"
#include "properties/support/catch.hpp"

namespace wavecheck::saved {
namespace {

using test::contains;

Bytes noise(u64 size, unsigned seed) {
  std::mt19937 random(seed);
  Bytes bytes(size);
  for (std::byte& byte : bytes) byte = static_cast<std::byte>(random());
  return bytes;
}

Launch example() {
  Buffer sparse{.name = "hipMalloc #1", .address = u64{1} << 47, .size = (u64{40} << 30) + 5};
  sparse.before = {{0, {0, noise(kBlockBytes, 1)}},
                   {1, {7}},
                   {2, {7}},
                   {3, {8}},
                   {blocks_in(sparse.size) - 1, {0, noise(5, 2)}}};
  sparse.undefined = {{1, {~u64{0}}}};
  sparse.after = {{2, {0, noise(kBlockBytes, 3)}}};
  const Buffer freed{"\"x\"", memory::MemoryKind::pinned, 4096, 12, false, true};
  return {.target = "gfx942",
          .card = "MI300X",
          .code_object = noise(999, 4),
          .code_address = 1 << 20,
          .kernel = "k",
          .shape = {{2, 3, 4}, {64, 1, 1}, 128, runtime::LaunchShape::Unit::work_items, true},
          .arguments = noise(24, 5),
          .stack_limit = 2048,
          .threads = 2,
          .seed = ~u64{0},
          .completed = false,
          .buffers = {freed, sparse}};
}

std::string file_of(const Launch& launch) {
  std::ostringstream file;
  write_launch(launch, file);
  return file.str();
}

Launch launch_in(const std::string& bytes) {
  std::istringstream file(bytes);
  return read_launch(file);
}

std::string compressed(const std::string& plain) {
  std::ostringstream file;
  CompressedWriter writer(file);
  writer.write(std::as_bytes(std::span(plain)));
  writer.finish();
  return file.str();
}

TEST_CASE("a launch comes back from its file whole") {
  const std::string file = file_of(example());
  const Launch read = launch_in(file);
  CHECK(read.buffers == example().buffers);
  CHECK(read.code_object == example().code_object);
  CHECK(read.shape.grid == runtime::Dim3{2, 3, 4});
  CHECK(file_of(read) == file);
  CHECK(file.size() < 3 * kBlockBytes);
}

TEST_CASE("a block keeps only its word if it repeats one") {
  Bytes bytes(20, std::byte{1});
  CHECK(Block::of(bytes) == Block{0x0101010101010101});
  bytes.back() = std::byte{2};
  CHECK(Block::of(bytes).bytes == bytes);

  Bytes seen(4, std::byte{9});
  CHECK_FALSE(overlay({{0, {0x0807060504030201}}}, kBlockBytes - 2, seen));
  CHECK(seen == Bytes{std::byte{7}, std::byte{8}, std::byte{9}, std::byte{9}});
}

TEST_CASE("a launch file that is cut or damaged is refused as such") {
  const std::string file = file_of(example());
  for (std::size_t size = 0; size < file.size(); size += size < 64 ? 1 : 997)
    CHECK_THROWS_WITH(launch_in(file.substr(0, size)), "it is cut short");
  CHECK_THROWS_WITH(launch_in(file.substr(0, file.size() - 1)), "it is cut short");
  CHECK_THROWS_WITH(launch_in(file + "x"), contains("damaged"));
  // Past the frame's header, some of whose bits mean nothing.
  for (std::size_t at = 16; at < file.size(); at += 499) {
    std::string damaged = file;
    damaged[at] = static_cast<char>(damaged[at] ^ 4);
    CHECK_THROWS_AS(launch_in(damaged), std::invalid_argument);
  }
}

TEST_CASE("a file of another kind or version is no launch") {
  CHECK_THROWS_WITH(launch_in("{\"format\": \"wavecheck-case\"}\n"), "it is no saved launch");
  CHECK_THROWS_WITH(launch_in(compressed("{\"format\": \"wavecheck-case\"}\n")),
                    "it is no saved launch");
  CHECK_THROWS_WITH(launch_in(compressed(std::string(100'000, '[') + '\n')),
                    "it is no saved launch");
  CHECK_THROWS_WITH(launch_in(compressed("{\"format\": \"wavecheck-launch\", \"version\": 2}\n")),
                    contains("version 2"));
  CHECK_THROWS_WITH(load_launch("/missing.launch"), contains("/missing.launch: No such file"));
}

TEST_CASE("a launch's buffers must make sense") {
  Launch overlapping = example();
  overlapping.buffers[0].size = u64{1} << 47;
  CHECK_THROWS_WITH(launch_in(file_of(overlapping)), contains("overlaps"));
  Launch outgrown = example();
  outgrown.buffers[1].size = kBlockBytes;
  CHECK_THROWS_WITH(launch_in(file_of(outgrown)), contains("contents outside"));
}

}  // namespace
}  // namespace wavecheck::saved
