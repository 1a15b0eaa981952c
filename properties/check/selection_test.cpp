#include "model/check/common/selection.hpp"

#include <stdexcept>

#include "properties/support/catch.hpp"

namespace wavecheck::check {
namespace {

using finding::Kind;

TEST_CASE("checks are selected by kind") {
  CHECK(Selection::parse("none") == Selection::none());
  CHECK(Selection::parse("default") == Selection::by_default());
  CHECK(Selection::parse("hazard, default") == Selection::by_default());
  CHECK(Selection::by_default().contains(Kind::api_error));
  CHECK_FALSE(Selection::by_default().contains(Kind::dropped_access));
  CHECK(Selection::parse("default,dropped-access").contains(Kind::dropped_access));
  CHECK(Selection::parse("all") == Selection::all());
  CHECK(Selection::parse("use-after-free").contains(Kind::use_after_free));
  CHECK_FALSE(Selection::parse("use-after-free").contains(Kind::out_of_bounds));
  CHECK(Selection::parse("use-after-free, out-of-bounds").contains(Kind::out_of_bounds));
  CHECK_THROWS_AS(Selection::parse(GENERATE("", "oob", "out-of-bounds,", "all,none")),
                  std::invalid_argument);
}

TEST_CASE("each kind can be selected") {
  for (const Kind kind : finding::all_kinds()) {
    CHECK(Selection::all().contains(kind));
    CHECK(Selection::parse(name_of(kind)).contains(kind));
  }
}

}  // namespace
}  // namespace wavecheck::check
