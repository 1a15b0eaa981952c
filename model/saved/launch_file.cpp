#include "model/saved/launch_file.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <cstring>
#include <fstream>
#include <limits>
#include <stdexcept>

#include "model/finding/json.hpp"
#include "model/finding/text.hpp"
#include "model/saved/compressed.hpp"

namespace wavecheck::saved {
namespace {

using finding::Json;
using memory::MemoryKind;
using Unit = runtime::LaunchShape::Unit;

constexpr std::string_view kFormat = "wavecheck-launch";
constexpr int kVersion = 1;
constexpr int kDeepestHeader = 8;

constexpr std::array<std::pair<MemoryKind, std::string_view>, 5> kKinds{
    {{MemoryKind::device, "device"},
     {MemoryKind::pinned, "pinned"},
     {MemoryKind::managed, "managed"},
     {MemoryKind::registered, "registered"},
     {MemoryKind::code, "code"}}};

// In the order in which their bytes follow the header.
constexpr std::array<std::pair<const char*, SparseBytes Buffer::*>, 3> kContents{
    {{"before", &Buffer::before}, {"undefined", &Buffer::undefined}, {"after", &Buffer::after}}};

Json json_of(runtime::Dim3 size) { return {size.x, size.y, size.z}; }

// Each run is [first block, count], with the word as a third if the blocks repeat one.
Json runs_of(const SparseBytes& blocks) {
  Json runs = Json::array();
  for (auto first = blocks.begin(); first != blocks.end();) {
    const auto& [index, block] = *first;
    u64 count = 0;
    while (first != blocks.end() && first->first == index + count &&
           (block.bytes.empty() ? first->second == block : !first->second.bytes.empty()))
      ++first, ++count;
    runs.push_back(block.bytes.empty() ? Json{index, count, block.word} : Json{index, count});
  }
  return runs;
}

Json json_of(const Buffer& buffer) {
  Json json{
      {"name", buffer.name},
      {"kind", std::ranges::find(kKinds, buffer.kind, [](auto& row) { return row.first; })->second},
      {"address", buffer.address},
      {"size", buffer.size},
      {"writable", buffer.writable},
      {"freed", buffer.freed}};
  for (const auto& [key, blocks] : kContents) json[key] = runs_of(buffer.*blocks);
  json["pool"] = Json::array();
  for (const PoolBlock& block : buffer.pool)
    json["pool"].push_back({block.name, block.offset, block.size, block.released});
  return json;
}

Json header_of(const Launch& launch) {
  Json buffers = Json::array();
  for (const Buffer& buffer : launch.buffers) buffers.push_back(json_of(buffer));
  return {{"format", kFormat},
          {"version", kVersion},
          {"target", launch.target},
          {"card", launch.card},
          {"code_bytes", launch.code_object.size()},
          {"code_address", launch.code_address},
          {"kernel", launch.kernel},
          {"grid", json_of(launch.shape.grid)},
          {"grid_counts_work_items", launch.shape.grid_unit == Unit::work_items},
          {"workgroup", json_of(launch.shape.workgroup)},
          {"cluster", json_of(launch.shape.cluster)},
          {"dynamic_lds_bytes", launch.shape.dynamic_lds_bytes},
          {"cooperative", launch.shape.cooperative},
          {"argument_bytes", launch.arguments.size()},
          {"stack_limit", launch.stack_limit},
          {"threads", launch.threads},
          {"seed", launch.seed},
          {"completed", launch.completed},
          {"buffers", std::move(buffers)}};
}

[[noreturn]] void refuse_as_damaged(const std::string& cause) {
  throw std::invalid_argument("it is damaged: " + finding::printable(cause));
}

// The library would wrap a negative number around, and cut a fraction off.
template <class Number = u64>
Number number_in(const Json& json) {
  if (!json.is_number_unsigned() || json.get<u64>() > std::numeric_limits<Number>::max())
    refuse_as_damaged("a number in its header is out of range");
  return json.get<Number>();
}

runtime::Dim3 dim3_in(const Json& json) {
  return {number_in<u32>(json.at(0)), number_in<u32>(json.at(1)), number_in<u32>(json.at(2))};
}

Json parse_header(const std::string& line) {
  const auto limit_depth = [](int depth, Json::parse_event_t, Json&) {
    if (depth > kDeepestHeader) throw std::invalid_argument("it is no saved launch");
    return true;
  };
  Json header = Json::parse(line, limit_depth, false);
  if (!header.is_object() || header["format"] != kFormat)
    throw std::invalid_argument("it is no saved launch");
  if (const u64 version = number_in(header.at("version")); version != kVersion)
    throw std::invalid_argument(
        fmt::format("it has version {}, and this wavecheck reads version {}", version, kVersion));
  return header;
}

class Reader {
 public:
  explicit Reader(std::istream& file) : file_(file) {}

  Launch read() {
    const Json header = parse_header(file_.read_line(kMostHeaderBytes));
    Launch launch{.target = header.at("target"),
                  .card = header.at("card"),
                  .code_object = file_.read(number_in<u32>(header.at("code_bytes"))),
                  .code_address = number_in(header.at("code_address")),
                  .kernel = header.at("kernel"),
                  .shape = shape_in(header),
                  .arguments = file_.read(number_in<u32>(header.at("argument_bytes"))),
                  .stack_limit = number_in<u32>(header.at("stack_limit")),
                  .threads = number_in<u32>(header.at("threads")),
                  .seed = number_in(header.at("seed")),
                  .completed = header.at("completed")};
    u64 end = 0;
    for (const Json& entry : header.at("buffers")) {
      const Buffer& buffer = launch.buffers.emplace_back(buffer_in(entry));
      if (buffer.address < end) refuse_as_damaged(buffer.name + " overlaps another buffer");
      end = buffer.address + std::max<u64>(buffer.size, 1);
    }
    file_.finish();
    return launch;
  }

 private:
  static runtime::LaunchShape shape_in(const Json& header) {
    return {.grid = dim3_in(header.at("grid")),
            .workgroup = dim3_in(header.at("workgroup")),
            .dynamic_lds_bytes = number_in<u32>(header.at("dynamic_lds_bytes")),
            .grid_unit = header.at("grid_counts_work_items") ? Unit::work_items : Unit::workgroups,
            .cooperative = header.at("cooperative"),
            .cluster = dim3_in(header.at("cluster"))};
  }

  Buffer buffer_in(const Json& json) {
    const std::string kind_name = json.at("kind");
    const auto* kind = std::ranges::find(kKinds, kind_name, [](auto& row) { return row.second; });
    if (kind == kKinds.end()) refuse_as_damaged("no memory is of the kind " + kind_name);
    Buffer buffer{.name = finding::printable(json.at("name").get<std::string>()),
                  .kind = kind->first,
                  .address = number_in(json.at("address")),
                  .size = number_in(json.at("size")),
                  .writable = json.at("writable"),
                  .freed = json.at("freed")};
    if (buffer.address >= memory::kDeviceEnd || buffer.size > memory::kDeviceEnd - buffer.address)
      refuse_as_damaged(buffer.name + " lies outside the address space");
    for (const auto& [key, blocks] : kContents)
      for (const Json& run : json.at(key)) read_run(run, buffer, buffer.*blocks);
    for (const Json& entry : json.at("pool")) {
      const PoolBlock& block = buffer.pool.emplace_back(
          PoolBlock{finding::printable(entry.at(0).get<std::string>()), number_in(entry.at(1)),
                    number_in(entry.at(2)), entry.at(3)});
      if (block.offset > buffer.size || block.size > buffer.size - block.offset)
        refuse_as_damaged(block.name + " lies outside " + buffer.name);
    }
    return buffer;
  }

  void read_run(const Json& run, const Buffer& buffer, SparseBytes& blocks) {
    const u64 first = number_in<u32>(run.at(0)), count = number_in<u32>(run.at(1));
    if (first + count > blocks_in(buffer.size) || buffer.freed)
      refuse_as_damaged(buffer.name + " has contents outside itself");
    blocks_read_ += count;
    if (blocks_read_ > kMostBlocks)
      throw std::invalid_argument(fmt::format("it holds more than {} GiB, which is the limit",
                                              kMostBlocks * kBlockBytes >> 30));
    for (u64 index = first; index < first + count; ++index)
      blocks.emplace_hint(blocks.end(), index,
                          run.size() > 2 ? Block{number_in(run.at(2))}
                                         : Block{0, file_.read(size_of_block(index, buffer.size))});
  }

  CompressedReader file_;
  u64 blocks_read_ = 0;
};

}  // namespace

void write_launch(const Launch& launch, std::ostream& file) {
  CompressedWriter writer(file);
  const std::string header = finding::dump(header_of(launch), -1) + '\n';
  writer.write(std::as_bytes(std::span(header)));
  writer.write(launch.code_object);
  writer.write(launch.arguments);
  for (const Buffer& buffer : launch.buffers)
    for (const auto& [key, blocks] : kContents)
      for (const auto& [index, block] : buffer.*blocks) writer.write(block.bytes);
  writer.finish();
}

void save_launch(const Launch& launch, const std::filesystem::path& path) {
  const std::string partial = fmt::format("{}.{}.part", path.string(), gettid());
  std::ofstream file(partial, std::ios::binary);
  write_launch(launch, file);
  file.close();
  if (file && std::rename(partial.c_str(), path.c_str()) == 0) return;
  const std::string cause = std::strerror(errno);
  std::remove(partial.c_str());
  throw std::invalid_argument(fmt::format("cannot write {}: {}", path.string(), cause));
}

Launch read_launch(std::istream& file) {
  try {
    return Reader(file).read();
  } catch (const Json::exception& error) {
    refuse_as_damaged(error.what());
  }
}

Launch load_launch(const std::filesystem::path& path) {
  try {
    std::ifstream file(path, std::ios::binary);
    if (!file || std::filesystem::is_directory(path))
      throw std::invalid_argument(std::strerror(file ? EISDIR : errno));
    return read_launch(file);
  } catch (const std::invalid_argument& error) {
    throw std::invalid_argument(fmt::format("cannot read {}: {}", path.string(), error.what()));
  }
}

}  // namespace wavecheck::saved
