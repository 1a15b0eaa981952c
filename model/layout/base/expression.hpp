// Integer expressions as kernels write them, for pasted encodings and remaps.
#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <string>
#include <string_view>
#include <vector>

namespace wavecheck::layout {

// The values of names, such as a kernel's template parameters.
using Definitions = std::map<std::string, std::int64_t, std::less<>>;

bool is_word_character(char c);
std::string_view trimmed(std::string_view text);
std::string_view unqualified(std::string_view name);  // "kM" of "Shape::kM"

// A decimal or 0x literal with an optional minus sign. Throws std::invalid_argument for anything
// else, and for a leading zero, which could be decimal, octal or hexadecimal.
std::int64_t parse_integer(std::string_view text);

// C's integer operators, min, max and division upward, in signed 64 bits; `//` divides too, as in
// Triton. A name may be qualified (Shape::kM). Any other call, such as sizeof(T), is a name,
// spelled without blanks.
class Expression {
 public:
  static constexpr std::size_t kMostTerms = 1000;
  static constexpr int kMostNesting = 100;
  using Lookup = std::function<std::int64_t(const std::string& name)>;

  // Both throw std::invalid_argument: for bad syntax, and for overflow or division by zero.
  explicit Expression(std::string_view text);
  std::int64_t evaluate(const Lookup& lookup) const { return evaluate(terms_.size() - 1, lookup); }

  std::vector<std::string> names() const;

 private:
  using Operation = std::int64_t (*)(std::int64_t, std::int64_t);
  struct Term {
    enum class Kind { number, name, operation, choice } kind;
    std::int64_t number = 0;
    std::string name;
    Operation operation = nullptr;
    std::size_t operands[3] = {};
  };
  class Parser;

  std::int64_t evaluate(std::size_t term, const Lookup& lookup) const;

  std::vector<Term> terms_;  // operands come before their operation
};

}  // namespace wavecheck::layout
