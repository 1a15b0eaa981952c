#include <numeric>

#include "model/runtime/limits.hpp"
#include "properties/runtime/rig.hpp"

namespace wavecheck::runtime {
namespace {

using test::contains;
using enum Refused::Cause;

constexpr LaunchShape kPairs{.grid = {8}, .workgroup = {64}, .cluster = {2}};
constexpr u32 kThreads = 8 * 64;

Rig rig_in_any_order() {
  const auto [threads, seed] = GENERATE(table<u32, u64>({{1, 0}, {1, 1}, {3, 2}}));
  return Rig("cluster", "gfx1250", {.threads = threads, .seed = seed});
}

u64 zeros(Rig& rig) {
  const std::vector<std::byte> bytes(8192);
  const u64 buffer = rig.buffer(bytes.size());
  rig.device.write(buffer, bytes);
  return buffer;
}

TEST_CASE("a workgroup knows its cluster, whether the launch or the kernel gives the size") {
  const auto [kernel, asked, size] = GENERATE(table<std::string, Dim3, Dim3>({
      {"ids", {}, {}},
      {"ids", {4, 2, 1}, {4, 2, 1}},
      {"ids", {1, 3, 2}, {1, 3, 2}},
      {"fixed_ids", {}, {2, 3, 2}},
  }));
  Rig rig("cluster", "gfx1250");
  const u64 out = zeros(rig);
  rig.launch(kernel, {.grid = {4, 6, 2}, .cluster = asked}, out);
  std::vector<u32> expected;
  for (u32 index = 0; index < 48; ++index) {
    const Dim3 id{index % 4, index / 4 % 6, index / 24};
    const Dim3 within{id.x % size.x, id.y % size.y, id.z % size.z};
    const u32 rank = (within.z * size.y + within.y) * size.x + within.x;
    const auto last = static_cast<u32>(size.volume() - 1);
    expected.push_back(id.x / size.x << 8 | id.y / size.y << 4 | id.z / size.z);
    expected.push_back(rank << 12 | within.x << 8 | within.y << 4 | within.z);
    expected.push_back(last << 12 | (size.x - 1) << 8 | (size.y - 1) << 4 | (size.z - 1));
  }
  CHECK(rig.read<u32>(out, expected.size()) == expected);
  CHECK(rig.device.take_findings().empty());
}

TEST_CASE("a cluster that a card would refuse is refused") {
  Rig rig("cluster", "gfx1250");
  const auto refused = [&](Refused::Cause cause, const std::string& part, const char* kernel,
                           Dim3 cluster) {
    check_refused(cause, part,
                  [&] { rig.launch(kernel, {.grid = {20, 6, 2}, .cluster = cluster}, u64{0}); });
  };
  refused(bad_cluster_size, "more than 16 workgroups", "ids", {10, 2});
  refused(bad_cluster_size, "not the (2,3,2) that it requires", "fixed_ids", {2});
  refused(bad_launch_shape, "no whole number of clusters of (3,1,1)", "ids", {3});
  refused(bad_launch_shape, "is empty", "ids", {0});
  check_refused(bad_cluster_size, "gfx1100 has no clusters",
                [] { Rig("wave64", "gfx1100").launch("plain", kPairs); });
}

TEST_CASE("a cluster's barrier holds its workgroups together, round after round") {
  Rig rig = rig_in_any_order();
  const u64 out = zeros(rig);
  rig.launch("ok_exchange", kPairs, zeros(rig), out);
  std::vector<u32> expected(kThreads);
  for (u32 i = 0; i < kThreads; ++i) expected[i] = (i ^ 96) + 5000;
  CHECK(rig.read<u32>(out, kThreads) == expected);
}

TEST_CASE("a cluster's barrier that nobody signals is a hang") {
  Rig rig("cluster", "gfx1250");
  CHECK_THROWS_AS(rig.launch("waits_without_signal", kPairs), KernelHung);
}

TEST_CASE("each workgroup of a multicast gets the data") {
  Rig rig("cluster", "gfx1250");
  std::vector<u32> numbers(128), expected(kThreads);
  std::iota(numbers.begin(), numbers.end(), 0);
  for (u32 i = 0; i < kThreads; ++i) expected[i] = 2 * (i % 64) + 64;
  const u64 in = zeros(rig);
  const u64 out = zeros(rig);
  rig.device.write(in, std::as_bytes(std::span(numbers)));
  rig.launch("multicast", kPairs, in, out, GENERATE(0, 3));
  CHECK(rig.read<u32>(out, kThreads) == expected);
  CHECK(rig.device.take_findings().empty());
  CHECK_THROWS_WITH(rig.launch("multicast", kPairs, in, out, 1), contains("leaves out"));
}

TEST_CASE("each workgroup of a TDM multicast gets the tile") {
  Rig rig = rig_in_any_order();
  std::vector<u32> numbers(64), expected(kThreads);
  std::iota(numbers.begin(), numbers.end(), 100);
  for (u32 i = 0; i < kThreads; ++i) expected[i] = 163 - i % 64;
  const u64 in = zeros(rig);
  const u64 out = zeros(rig);
  rig.device.write(in, std::as_bytes(std::span(numbers)));
  rig.launch("tensor_multicast", kPairs, in, out, 3);
  CHECK(rig.read<u32>(out, kThreads) == expected);
  CHECK(rig.device.take_findings().empty());
  CHECK_THROWS_WITH(rig.launch("tensor_multicast", kPairs, in, out, 2), contains("leaves out"));
  CHECK_THROWS_WITH(rig.launch("tensor_multicast", {.workgroup = {64}}, in, out, 3),
                    contains("has no clusters"));
}

TEST_CASE("a cluster's barrier and its scope order that cluster, and no other") {
  Rig rig = rig_in_any_order();
  for (const std::string kernel :
       {"ok_exchange", "ok_partner_ends_early", "ok_atomics_of_the_cluster",
        "ok_release_for_the_cluster", "no_barrier_after_the_read", "no_release", "no_acquire",
        "reads_another_cluster", "atomics_of_the_workgroup", "atomics_beyond_the_cluster",
        "acquires_from_the_cluster", "releases_to_the_cluster"}) {
    rig.launch(kernel, kPairs, zeros(rig), zeros(rig));
    const auto findings = rig.device.take_findings();
    INFO(kernel);
    for (const finding::Finding& finding : findings) {
      UNSCOPED_INFO(finding.message);
      CHECK(finding.kind == finding::Kind::global_race);
    }
    CHECK(findings.empty() == kernel.starts_with("ok_"));
  }
}

TEST_CASE("a shader engine runs 15 clusters at most") {
  Rig rig("cluster", "gfx1250");
  const Target& target = rig.device.target();
  const u32 engines = multiprocessors(target) / 16;
  CHECK(resident_clusters(target, rig.kernel("plain"), kPairs) == 15 * engines);
  const LaunchShape large{.dynamic_lds_bytes = target.lds_bytes, .cluster = {8}};
  CHECK(resident_clusters(target, rig.kernel("plain"), large) == 2 * engines);
}

}  // namespace
}  // namespace wavecheck::runtime
