#include "model/isa/image.hpp"

#include <algorithm>

#include "model/isa/code_object.hpp"
#include "properties/isa/fixtures.hpp"
#include "properties/support/catch.hpp"

namespace wavecheck::isa {
namespace {

using test::contains;
using test::fixture;
using Names = std::vector<std::string>;

Names sorted(Names names) {
  std::ranges::sort(names);
  return names;
}

Names chosen_ids(const Bytes& image, std::string_view target) {
  Names ids;
  for (const Bytes& object : code_objects_for(image, target_named(target)))
    ids.push_back(CodeObject(object).target_id());
  return ids;
}

TEST_CASE("a bundle gives each target its best code object") {
  const Bytes bundle = fixture(GENERATE("plain.bundle", "compressed.bundle"));
  CHECK(sorted(target_ids_in(bundle.span)) ==
        Names{"gfx9-4-generic", "gfx908", "gfx942:xnack+", "gfx942:xnack-"});
  CHECK(chosen_ids(bundle, "gfx942") == Names{"gfx942:xnack-"});
  CHECK(chosen_ids(bundle, "gfx950") == Names{"gfx9-4-generic"});
  CHECK(chosen_ids(bundle, "gfx90a").empty());
  CHECK_THAT(why_no_code(bundle.span, "gfx90a"),
             contains("no code for gfx90a") && contains("gfx908"));
}

TEST_CASE("generic code runs on the targets of its family alone") {
  CHECK(runs_on("gfx11-generic", target_named("gfx1100")));
  CHECK(runs_on("gfx12-generic", target_named("gfx1201")));
  CHECK(runs_on("gfx90a:sramecc-:xnack+", target_named("gfx90a")));
  CHECK_FALSE(runs_on("gfx12-generic", target_named("gfx1250")));
  CHECK_FALSE(runs_on("gfx9-generic", target_named("gfx90a")));
  CHECK_FALSE(runs_on("", target_named("gfx90a")));
}

TEST_CASE("a library holds a code object for each translation unit") {
  Names kernels;
  for (const Bytes& object : code_objects_for(fixture("libisa_units.so"), target_named("gfx942")))
    kernels.push_back(CodeObject(object).kernels().at(0).name);
  CHECK(kernels == Names{"first", "second"});
}

TEST_CASE("plain and compressed bundles may follow each other") {
  std::vector<std::byte> joined;
  for (const char* name : {"compressed.bundle", "plain.bundle", "compressed.bundle"}) {
    const Bytes bundle = fixture(name);
    joined.insert(joined.end(), bundle.span.begin(), bundle.span.end());
    joined.resize(joined.size() + 3);
  }
  CHECK(chosen_ids({joined}, "gfx942") == Names(3, "gfx942:xnack-"));
}

TEST_CASE("an image's size follows from its header") {
  const Bytes image = fixture(GENERATE("plain.bundle", "compressed.bundle", "isa_v5.gfx942.hsaco"));
  CHECK(image_at(image.span.data()).size() == image.span.size());

  const struct {
    std::uint32_t magic = 0x48495046, version = 1;
    const void* bundle;
  } wrapper{.bundle = image.span.data()};
  CHECK(image_at(&wrapper).data() == image.span.data());
}

TEST_CASE("what is no image is named as such") {
  CHECK_THROWS_WITH(image_at("x"), contains("not a code object"));
  CHECK_THROWS_WITH(image_at(nullptr), contains("not a code object"));
  CHECK_THROWS_WITH(target_ids_in({}), contains("empty"));
  CHECK_THROWS_WITH(target_ids_in(std::as_bytes(std::span("#!/bin/sh"))),
                    contains("not a code object"));
  CHECK_THROWS_WITH(map_file("/no/such/file"), contains("cannot read '/no/such/file'"));

  const Bytes host_program = map_file("/proc/self/exe");
  CHECK(why_no_code(host_program.span, "gfx942") == "it holds no device code");
  CHECK_THROWS_WITH(CodeObject(host_program), contains("not AMDGPU"));
}

TEST_CASE("every truncation of an image is refused") {
  const Bytes image = fixture(GENERATE("plain.bundle", "compressed.bundle", "isa_v5.gfx942.hsaco"));
  for (std::size_t size = 24; size < image.span.size(); size += 1 + size / 16) {
    const std::vector<std::byte> cut(image.span.data(), image.span.data() + size);
    CAPTURE(size);
    CHECK_THROWS_WITH(target_ids_in(cut), contains("truncated or damaged"));
  }
}

}  // namespace
}  // namespace wavecheck::isa
