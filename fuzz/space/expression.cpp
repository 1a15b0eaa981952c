#include "fuzz/space/expression.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <optional>
#include <stdexcept>

#include "model/finding/text.hpp"

namespace wavecheck::fuzz {
namespace {

using harness::Settings;
using harness::Value;
using Number = std::int64_t;
using Node = std::function<Value(const Settings&)>;

constexpr std::size_t kMostBytes = 4096;
constexpr int kMostLevels = 64;

struct DivisionByZero {};

std::optional<Number> parse_number(std::string_view text) {
  const bool is_hexadecimal = text.starts_with("0x");
  Number number = 0;
  const auto [end, error] = std::from_chars(text.begin() + (is_hexadecimal ? 2 : 0), text.end(),
                                            number, is_hexadecimal ? 16 : 10);
  return error == std::errc{} && end == text.end() ? std::optional(number) : std::nullopt;
}

// 4 and "4" make the same macro, and so do true and "true".
std::optional<Number> as_number(const Value& value) {
  if (const auto* number = std::get_if<Number>(&value)) return *number;
  const std::string text = harness::to_text(value);
  if (text == "true" || text == "false") return text == "true" ? 1 : 0;
  return parse_number(text);
}

Number number_of(const Value& value) {
  if (const std::optional<Number> number = as_number(value)) return *number;
  throw std::invalid_argument(fmt::format("'{}' is no whole number", harness::to_text(value)));
}

bool are_equal(const Value& a, const Value& b) {
  const std::optional<Number> x = as_number(a), y = as_number(b);
  return x || y ? x == y : a == b;
}

Number narrowed(__int128_t wide) {
  if (wide != static_cast<Number>(wide)) throw std::invalid_argument("it overflows 64 bits");
  return static_cast<Number>(wide);
}

__int128_t divisor(__int128_t number) { return number != 0 ? number : throw DivisionByZero{}; }

int shift(__int128_t bits) {
  if (bits < 0 || bits > 63) throw std::invalid_argument("a shift must be by 0 to 63 bits");
  return static_cast<int>(bits);
}

enum Level { either = 1, both, bit_or, bit_xor, bit_and, equality, order, shifts, sum, product };

struct Operator {
  std::string_view symbol;
  int level;
  __int128_t (*apply)(__int128_t, __int128_t) = nullptr;  // those without are special
};

// A symbol comes before any that it begins with.
constexpr auto kOperators = std::to_array<Operator>({
    {"||", either},
    {"or", either},
    {"&&", both},
    {"and", both},
    {"==", equality},
    {"!=", equality},
    {"<<", shifts, [](auto a, auto b) -> __int128_t { return a << shift(b); }},
    {">>", shifts, [](auto a, auto b) -> __int128_t { return a >> shift(b); }},
    {"<=", order, [](auto a, auto b) -> __int128_t { return a <= b; }},
    {">=", order, [](auto a, auto b) -> __int128_t { return a >= b; }},
    {"<", order, [](auto a, auto b) -> __int128_t { return a < b; }},
    {">", order, [](auto a, auto b) -> __int128_t { return a > b; }},
    {"|", bit_or, [](auto a, auto b) -> __int128_t { return a | b; }},
    {"^", bit_xor, [](auto a, auto b) -> __int128_t { return a ^ b; }},
    {"&", bit_and, [](auto a, auto b) -> __int128_t { return a & b; }},
    {"+", sum, [](auto a, auto b) -> __int128_t { return a + b; }},
    {"-", sum, [](auto a, auto b) -> __int128_t { return a - b; }},
    {"*", product, [](auto a, auto b) -> __int128_t { return a * b; }},
    {"/", product, [](auto a, auto b) -> __int128_t { return a / divisor(b); }},
    {"%", product, [](auto a, auto b) -> __int128_t { return a % divisor(b); }},
});

Node combine(const Operator& op, Node left, Node right) {
  return [&op, left = std::move(left), right = std::move(right)](const Settings& values) -> Value {
    if (op.level == equality) return are_equal(left(values), right(values)) == (op.symbol == "==");
    const Number a = number_of(left(values));
    if (op.level == either) return a != 0 || number_of(right(values)) != 0;
    if (op.level == both) return a != 0 && number_of(right(values)) != 0;
    return narrowed(op.apply(a, number_of(right(values))));
  };
}

bool is_in_name(char letter) {
  return std::isalnum(static_cast<unsigned char>(letter)) != 0 || letter == '_';
}

class Parser {
 public:
  Parser(std::string_view text, std::set<std::string>& names) : rest_(text), names_(names) {}

  Node whole() {
    Node node = conditional();
    if (!rest_.empty()) fail("an operator");
    return node;
  }

 private:
  [[noreturn]] void fail(std::string_view wanted) const {
    throw std::invalid_argument(
        rest_.empty() ? fmt::format("{} is missing at the end", wanted)
                      : fmt::format("{} belongs at '{}'", wanted, finding::printable(rest_)));
  }

  bool is_at(std::string_view symbol) {
    // With the two bytes of a no-break space, which text copied from a web page has.
    rest_.remove_prefix(std::min(rest_.find_first_not_of(" \t\r\n\xc2\xa0"), rest_.size()));
    return rest_.starts_with(symbol) &&
           !(is_in_name(symbol.back()) && rest_.size() > symbol.size() &&
             is_in_name(rest_[symbol.size()]));
  }

  bool take(std::string_view symbol) {
    const bool is_there = is_at(symbol);
    if (is_there) rest_.remove_prefix(symbol.size());
    return is_there;
  }

  void expect(std::string_view symbol) {
    if (!take(symbol)) fail(fmt::format("'{}'", symbol));
  }

  Node nested(Node (Parser::*part)()) {
    if (++levels_ > kMostLevels)
      throw std::invalid_argument(fmt::format("it nests more than {} levels", kMostLevels));
    Node node = (this->*part)();
    --levels_;
    return node;
  }

  Node conditional() {
    Node condition = binary(either);
    if (!take("?")) return condition;
    const Node yes = nested(&Parser::conditional);
    expect(":");
    return [condition, yes, no = nested(&Parser::conditional)](const Settings& values) {
      return number_of(condition(values)) != 0 ? yes(values) : no(values);
    };
  }

  // Takes the operators that bind at least as tightly as `level`.
  Node binary(int level) {
    Node left = operand();
    for (int last_level = 0;;) {
      const auto* op = std::ranges::find_if(kOperators, [&](auto& o) { return is_at(o.symbol); });
      if (op == kOperators.end() || op->level < level) return left;
      // C and Python read these differently, and neither says so.
      if (op->level == last_level && (last_level == order || last_level == equality))
        throw std::invalid_argument("comparisons do not chain; join them with &&");
      take(op->symbol);
      left = combine(*op, std::move(left), binary(op->level + 1));
      last_level = op->level;
    }
  }

  Node comparison() { return binary(bit_or); }

  Node operand() {
    if (const bool is_word = take("not"); is_word || take("!"))
      return [inner = nested(is_word ? &Parser::comparison : &Parser::operand)](
                 const Settings& values) { return Value(number_of(inner(values)) == 0); };
    if (take("-"))
      return [inner = nested(&Parser::operand)](const Settings& values) {
        return Value(narrowed(-__int128_t{number_of(inner(values))}));
      };
    if (take("(")) {
      Node inner = nested(&Parser::conditional);
      expect(")");
      return inner;
    }
    for (const std::string_view quote : {"'", "\""}) {
      if (!take(quote)) continue;
      const std::string word(rest_.substr(0, rest_.find(quote)));
      rest_.remove_prefix(word.size());
      expect(quote);
      return [word](const Settings&) { return Value(word); };
    }
    const std::string word(rest_.begin(), std::ranges::find_if_not(rest_, is_in_name));
    const std::optional<Number> number = as_number(word);
    if (word.empty() || (!number && std::isdigit(static_cast<unsigned char>(word[0])) != 0))
      fail("a whole number, a name or a word in quotes");
    rest_.remove_prefix(word.size());
    if (number) return [number](const Settings&) { return Value(*number); };
    if ((word == "min" || word == "max") && take("(")) return extreme(word == "max");
    names_.insert(word);
    return [word](const Settings& values) { return *values.find(word); };
  }

  Node extreme(bool greatest) {
    const Node first = nested(&Parser::conditional);
    expect(",");
    const Node second = nested(&Parser::conditional);
    expect(")");
    return [=](const Settings& values) {
      const Number a = number_of(first(values)), b = number_of(second(values));
      return Value(greatest ? std::max(a, b) : std::min(a, b));
    };
  }

  std::string_view rest_;
  std::set<std::string>& names_;
  int levels_ = 0;
};

}  // namespace

Expression::Expression(const std::string& text) {
  if (text.size() > kMostBytes)
    throw std::invalid_argument(fmt::format("it has more than {} bytes", kMostBytes));
  evaluate_ = Parser(text, names_).whole();
}

bool Expression::holds_for(const Settings& values) const {
  try {
    return number_of(evaluate_(values)) != 0;
  } catch (const DivisionByZero&) {
    return false;
  }
}

}  // namespace wavecheck::fuzz
