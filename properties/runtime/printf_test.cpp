#include "model/runtime/dispatch/printf.hpp"

#include <bit>
#include <cstring>

#include "properties/support/catch.hpp"

namespace wavecheck::runtime {
namespace {

using Words = std::vector<u64>;

void append(Words& words, const char* text) {
  const std::size_t start = words.size();
  words.resize(start + std::strlen(text) / 8 + 1);
  std::memcpy(&words[start], text, std::strlen(text) + 1);
}
void append(Words& words, double value) { words.push_back(std::bit_cast<u64>(value)); }
void append(Words& words, int value) { words.push_back(static_cast<u32>(value)); }
void append(Words& words, u64 value) { words.push_back(value); }

template <class... Arguments>
std::string print(Arguments... arguments) {
  Words words;
  (append(words, arguments), ...);
  return format_printf(words);
}

TEST_CASE("printf's conversions are C's") {
  CHECK(print("%d %i %u %#x %o%%", -1, 2, -1, 255, 8) == "-1 2 4294967295 0xff 10%");
  CHECK(print("%hhd %hu %lld %zx", 255, 65537, ~u64{0}, u64{1} << 40) == "-1 1 -1 10000000000");
  CHECK(print("%5.2f|%-8.1e|%g|%lf", 3.14159, 1500.0, 0.5, 1.0) == " 3.14|1.5e+03 |0.5|1.000000");
  CHECK(print("%*d|%*d|%.*f|%.*f|%.f", 4, 7, -4, 7, 1, 0.25, -1, 0.5, 2.0) ==
        "   7|7   |0.2|0.500000|2");
  CHECK(print("%c %p", 65, u64{0x1000}) == "A 0x1000");
  CHECK(print("%s|%.3s|%s|%d", "8 chars!", "abcdef", "", 1) == "8 chars!|abc||1");
}

TEST_CASE("a bad format cannot harm the host") {
  CHECK(print("a%nb%d", u64{8}, 1) == "ab1");
  CHECK(print("a%d b%s c", 1) == "a1 b");
  CHECK(print("a%") == "a");
  CHECK(print("a%1$s", 1) == "a");
  CHECK(print("%99999999999999999999d", 1).size() == 65536);
  CHECK(print("%s", u64{0x4141414141414141}) == "AAAAAAAA");
  CHECK(format_printf({}).empty());
}

}  // namespace
}  // namespace wavecheck::runtime
