#include "model/layout/base/expression.hpp"

#include <algorithm>
#include <cctype>
#include <charconv>
#include <memory>

#include "model/layout/base/arithmetic.hpp"
#include "model/layout/base/reject.hpp"
#include "model/number/integers.hpp"

namespace wavecheck::layout {
namespace {

i64 subtract(i64 a, i64 b) { return checked_add(a, checked_multiply(b, -1)); }

i64 divide(i64 a, i64 b) {
  if (b == 0) reject("{} is divided by zero", a);
  return b == -1 ? subtract(0, a) : a / b;
}

i64 shift_count(i64 count) {
  require_within(count, 0, 62, "a shift");
  return count;
}

struct Operator {
  std::string_view sign;
  int precedence;
  i64 (*apply)(i64, i64);  // none for && and ||, which skip their right side
};

// An operator is listed before any that is a prefix of it, so that "<<" is not read as "<".
constexpr Operator kOperators[] = {
    {"||", 1, nullptr},
    {"&&", 2, nullptr},
    {"|", 3, [](i64 a, i64 b) { return a | b; }},
    {"^", 4, [](i64 a, i64 b) { return a ^ b; }},
    {"&", 5, [](i64 a, i64 b) { return a & b; }},
    {"==", 6, [](i64 a, i64 b) { return i64{a == b}; }},
    {"!=", 6, [](i64 a, i64 b) { return i64{a != b}; }},
    {"<<", 8, [](i64 a, i64 b) { return checked_multiply(a, i64{1} << shift_count(b)); }},
    {">>", 8, [](i64 a, i64 b) { return a >> shift_count(b); }},
    {"<=", 7, [](i64 a, i64 b) { return i64{a <= b}; }},
    {">=", 7, [](i64 a, i64 b) { return i64{a >= b}; }},
    {"<", 7, [](i64 a, i64 b) { return i64{a < b}; }},
    {">", 7, [](i64 a, i64 b) { return i64{a > b}; }},
    {"+", 9, checked_add},
    {"-", 9, subtract},
    {"*", 10, checked_multiply},
    {"//", 10, divide},
    {"/", 10, divide},
    {"%", 10, [](i64 a, i64 b) { return a - divide(a, b) * b; }},
};

i64 lesser(i64 a, i64 b) { return std::min(a, b); }
i64 greater(i64 a, i64 b) { return std::max(a, b); }
i64 divide_up(i64 a, i64 b) { return divide(checked_add(a, subtract(b, 1)), b); }

// As C++ and Composable Kernel spell them, and as Triton does.
constexpr Operator kFunctions[] = {{"min", 0, lesser},
                                   {"tl.minimum", 0, lesser},
                                   {"max", 0, greater},
                                   {"tl.maximum", 0, greater},
                                   {"integer_divide_ceil", 0, divide_up},
                                   {"tl.cdiv", 0, divide_up}};

}  // namespace

bool is_word_character(char c) {
  return std::isalnum(static_cast<unsigned char>(c)) != 0 || c == '_';
}

std::string_view trimmed(std::string_view text) {
  constexpr std::string_view kBlanks = " \t\r\n";
  text.remove_prefix(std::min(text.find_first_not_of(kBlanks), text.size()));
  return text.substr(0, text.find_last_not_of(kBlanks) + 1);
}

std::string_view unqualified(std::string_view name) {
  const std::size_t colon = name.rfind(':', name.find('('));
  return colon == std::string_view::npos ? name : name.substr(colon + 1);
}

i64 parse_integer(std::string_view text) {
  std::string_view digits = trimmed(text);
  const bool negative = digits.starts_with('-');
  digits.remove_prefix(negative ? 1 : 0);
  const bool hexadecimal = digits.starts_with("0x") || digits.starts_with("0X");
  digits.remove_prefix(hexadecimal ? 2 : 0);
  digits = digits.substr(0, digits.find_last_not_of("uUlL") + 1);
  i64 value = 0;
  const char* const first = std::to_address(digits.begin());
  const char* const last = first + digits.size();
  const auto [end, error] = std::from_chars(first, last, value, hexadecimal ? 16 : 10);
  if (error == std::errc::result_out_of_range) reject("{} does not fit 64 bits with a sign", text);
  if (error != std::errc() || end != last || digits.starts_with('-'))
    reject("'{}' is not an integer", text);
  if (!hexadecimal && digits.size() > 1 && digits.starts_with('0'))
    reject("'{}' has a leading zero: write it without, or with 0x if it is hexadecimal", text);
  return negative ? -value : value;
}

class Expression::Parser {
 public:
  Parser(std::string_view text, std::vector<Term>& terms)
      : text_(trimmed(text)), rest_(text_), terms_(terms) {}

  void parse() {
    choice();
    if (!rest_.empty()) fail("an operator");
  }

 private:
  [[noreturn]] void fail(std::string_view expected) const {
    reject("expected {} at {} of '{:.200}'", expected,
           rest_.empty() ? "the end" : fmt::format("'{:.20}'", rest_), text_);
  }

  std::string_view take(std::size_t length) {
    const std::string_view taken = rest_.substr(0, length);
    rest_ = trimmed(rest_.substr(taken.size()));
    return taken;
  }
  bool accept(std::string_view sign) {
    return rest_.starts_with(sign) && !take(sign.size()).empty();
  }
  void expect(std::string_view sign) {
    if (!accept(sign)) fail(fmt::format("'{}'", sign));
  }
  std::string_view word() {
    return take(static_cast<std::size_t>(std::ranges::find_if_not(rest_, is_word_character) -
                                         rest_.begin()));
  }

  std::size_t add(Term term) {
    if (terms_.size() == kMostTerms) reject("an expression has more than {} terms", kMostTerms);
    terms_.push_back(std::move(term));
    return terms_.size() - 1;
  }
  std::size_t number(i64 value) { return add({Term::Kind::number, value}); }
  std::size_t operation(Operation apply, std::size_t a, std::size_t b) {
    return add({Term::Kind::operation, 0, {}, apply, {a, b}});
  }
  std::size_t select(std::size_t test, std::size_t yes, std::size_t no) {
    return add({Term::Kind::choice, 0, {}, nullptr, {test, yes, no}});
  }
  std::size_t truth(std::size_t of, bool wanted) {
    return select(of, number(wanted), number(!wanted));
  }

  std::size_t nested(std::size_t (Parser::*rule)()) {
    if (++depth_ > kMostNesting) reject("an expression nests deeper than {}", kMostNesting);
    const std::size_t result = (this->*rule)();
    --depth_;
    return result;
  }

  std::size_t choice() {
    const std::size_t test = binary(0);
    if (!accept("?")) return test;
    const std::size_t yes = nested(&Parser::choice);
    expect(":");
    return select(test, yes, nested(&Parser::choice));
  }

  std::size_t binary(int above) {
    for (std::size_t left = operand();;) {
      const Operator* const next = std::ranges::find_if(
          kOperators, [&](const Operator& each) { return rest_.starts_with(each.sign); });
      if (next == std::end(kOperators) || next->precedence <= above) return left;
      take(next->sign.size());
      const std::size_t right = binary(next->precedence);
      if (next->apply != nullptr)
        left = operation(next->apply, left, right);
      else if (next->sign == "&&")
        left = select(left, truth(right, true), number(0));
      else
        left = select(left, number(1), truth(right, true));
    }
  }

  std::size_t operand() {
    if (accept("-")) return operation(subtract, number(0), nested(&Parser::operand));
    if (accept("~")) return operation(subtract, number(-1), nested(&Parser::operand));
    if (accept("!")) return truth(nested(&Parser::operand), false);
    if (accept("(")) {
      const std::size_t inner = nested(&Parser::choice);
      expect(")");
      return inner;
    }
    std::string name(word());
    if (name.empty()) fail("a number or a name");
    if (std::isdigit(static_cast<unsigned char>(name.front())) != 0)
      return number(parse_integer(name));
    while (rest_.starts_with("::") || rest_.starts_with('.')) {
      name += take(rest_.starts_with('.') ? 1 : 2);
      name += word();
    }
    return accept("(") ? call(std::move(name)) : add({Term::Kind::name, 0, std::move(name)});
  }

  std::size_t call(std::string name) {
    const Operator* const function =
        std::ranges::find(kFunctions, unqualified(name), &Operator::sign);
    if (function == std::end(kFunctions)) {
      name.append("(").append(take(rest_.find(')'))).append(")");
      std::erase(name, ' ');
      expect(")");
      return add({Term::Kind::name, 0, std::move(name)});
    }
    const std::size_t first = nested(&Parser::choice);
    expect(",");
    const std::size_t second = nested(&Parser::choice);
    expect(")");
    return operation(function->apply, first, second);
  }

  std::string_view text_, rest_;
  std::vector<Term>& terms_;
  int depth_ = 0;
};

Expression::Expression(std::string_view text) { Parser(text, terms_).parse(); }

std::vector<std::string> Expression::names() const {
  std::vector<std::string> result;
  for (const Term& term : terms_)
    if (term.kind == Term::Kind::name) result.push_back(term.name);
  return result;
}

i64 Expression::evaluate(std::size_t position, const Lookup& lookup) const {
  const Term& term = terms_[position];
  const auto operand = [&](std::size_t i) { return evaluate(term.operands[i], lookup); };
  switch (term.kind) {
    case Term::Kind::number: return term.number;
    case Term::Kind::name: return lookup(term.name);
    case Term::Kind::operation: return term.operation(operand(0), operand(1));
    default: return operand(operand(0) != 0 ? 1 : 2);
  }
}

}  // namespace wavecheck::layout
