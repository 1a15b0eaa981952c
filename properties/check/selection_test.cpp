#include "model/check/selection.hpp"

#include "model/check/checkers.hpp"
#include "model/target/unsupported.hpp"
#include "properties/support/catch.hpp"

namespace wavecheck::check {
namespace {

using finding::Kind;

TEST_CASE("checks are selected by kind") {
  CHECK(Selection::parse("none") == Selection::none());
  CHECK(Selection::parse("all") == Selection::all());
  CHECK(Selection::parse("use-after-free").contains(Kind::use_after_free));
  CHECK_FALSE(Selection::parse("use-after-free").contains(Kind::out_of_bounds));
  CHECK(Selection::parse("use-after-free, out-of-bounds").contains(Kind::out_of_bounds));
  CHECK_THROWS_AS(Selection::parse(GENERATE("", "oob", "out-of-bounds,", "all,none")),
                  std::invalid_argument);
}

TEST_CASE("a kind can be selected exactly if it has a checker") {
  for (const Kind kind : finding::all_kinds()) {
    CHECK(Selection::all().contains(kind) == has_checker(kind));
    if (has_checker(kind))
      CHECK(Selection::parse(name_of(kind)).contains(kind));
    else
      CHECK_THROWS_AS(Selection::parse(name_of(kind)), Unsupported);
  }
}

}  // namespace
}  // namespace wavecheck::check
