#include "properties/differential/generator.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cstring>
#include <optional>
#include <stdexcept>

#include "properties/differential/grammar.hpp"

namespace wavecheck::differential {
namespace {

using enum Node::Kind;

constexpr unsigned kMostSteps = 6;
constexpr unsigned kExpressionDepth = 3;
constexpr unsigned kNesting = 2;

unsigned class_of(Type type) {
  const bool vector = type.width > 1;
  if (!type.is_float()) return vector ? integer_vector : integer;
  if (type.scalar().name == "bf16") return vector ? bfloat_vector : bfloat;
  return vector ? ieee_vector : ieee;
}

// Takes "one,another)" off the front of `text`.
std::vector<std::string_view> take_choices(std::string_view& text) {
  std::vector<std::string_view> choices;
  for (std::size_t end = 0, depth = 0;; ++end) {
    const char letter = text.at(end);
    if (depth == 0 && (letter == ',' || letter == ')')) {
      choices.push_back(text.substr(0, end));
      text.remove_prefix(end + 1);
      if (letter == ')') return choices;
      end = std::string_view::npos;
    } else if (letter == '(') {
      ++depth;
    } else if (letter == ')') {
      --depth;
    }
  }
}

struct Scope {
  unsigned depth = kExpressionDepth;  // of operators that may still follow
  unsigned nesting = 0;               // of the statements around
  bool uniform = false;
  std::optional<Type> parameters;  // inside a function, which sees no variables
  bool names_lane = false;         // so it must be uniform, in the functions that it calls too
};

class Generator {
 public:
  Generator(Random& random, bool flushing) : random_(random), flushing_(flushing) {
    // A few types for most of a kernel, so that values flow from one statement to the next.
    for (Type& type : favourites_) type = any_type();
  }

  Kernel kernel() && {
    kernel_.body = list(steps, 1 + random_.below(kMostSteps), {});
    Node results{statements};
    for (const Type type : variables_)
      results.children.push_back(
          {fixed, {}, fmt::format("KEEP({0}, {1}, V(v_{0}));", type.name(), new_slot(type))});
    kernel_.body.children.push_back({fixed, {}, "EACH(@)", {std::move(results)}});
    return std::move(kernel_);
  }

 private:
  template <class Predicate>
  Type type_where(Predicate wanted) {
    // Most instructions work on 32 bits.
    static constexpr std::array<std::string_view, 18> kNames{
        "u8",  "i8",  "u16", "i16", "u32",  "u32", "i32", "i32", "u64",
        "i64", "f16", "f16", "f16", "bf16", "f32", "f32", "f32", "f64"};
    for (;;) {
      const Type type{Type::named(random_.pick(kNames)).index,
                      random_.pick(std::array{1U, 1U, 1U, 1U, 1U, 1U, 2U, 2U, 4U})};
      if (!(flushing_ && type.scalar().name == "bf16") && wanted(type)) return type;
    }
  }

  Type any_type() {
    return type_where([](Type type) { return type.bytes() <= kWidestType; });
  }

  Type type_like(Type shape, bool is_float) {
    return type_where([&](Type type) {
      return type.is_float() == is_float && type.width == shape.width &&
             type.bytes() <= kWidestType;
    });
  }

  std::string_view form_for(std::span<const Form> forms, Type type) {
    const Form* chosen = nullptr;
    unsigned total = 0;
    for (const Form& form : forms) {
      if ((form.types & class_of(type)) == 0) continue;
      total += form.weight;
      if (random_.below(total) < form.weight) chosen = &form;
    }
    return chosen->text;
  }

  std::size_t new_slot(Type type) {
    kernel_.slots.push_back(type);
    return kernel_.slots.size() - 1;
  }

  // Whether the name is new.
  bool declare(const std::string& name, const std::string& text) {
    auto& declarations = kernel_.declarations;
    if (std::ranges::count(declarations, name, &Kernel::Declaration::name) != 0) return false;
    declarations.push_back({name, text});
    return true;
  }

  std::string variable(Type type) {
    const std::string name = "v_" + type.name();
    if (declare(name, fmt::format("VARIABLE({}, {});", type.name(), name)))
      variables_.push_back(type);
    return "V(" + name + ")";
  }

  std::string array(Type type) {
    const std::string name = "a_" + type.name();
    declare(name, fmt::format("ARRAY({}, {}, {});", type.name(), name, 8 << random_.below(3)));
    return "V(" + name + ")";
  }

  std::string counter(unsigned nesting) {
    const std::string name = fmt::format("i{}", nesting);
    declare(name, "VARIABLE(u32, " + name + ");");
    return "V(" + name + ")";
  }

  static Node typed(Type type, Node node) {
    const bool is_f32 = type.scalar().name == "f32";
    node.text = fmt::format("{}(({})({}))", is_f32 ? "F32" : "", type.name(), node.text);
    node.kind = expression;
    node.type = type;
    return node;
  }

  // A float that can be converted to any other.
  Node convertible(Type type, const Scope& scope) {
    Node node = operand(type, scope);
    // LLVM 22 loses the sign of an f32 product of -0 that it narrows to 16 bits.
    while (type.scalar().name == "f32" && node.text.find("@ * @") != std::string::npos)
      node = operand(type, scope);
    // The language converts bfloat16 to no narrower type than f32.
    if (node.type.scalar().name != "bf16") return node;
    const Type wide{Type::named("f32").index, node.type.width};
    const std::string text =
        wide.width == 1 ? "@" : "__builtin_convertvector(@, " + wide.name() + ")";
    return typed(wide, {.text = text, .children = {std::move(node)}});
  }

  Node constant(Type type) {
    std::string elements;
    for (unsigned i = 0; i < type.width; ++i)
      elements += fmt::format("{}({}){:#x}", i == 0 ? "" : ", ", type.as_unsigned().scalar().name,
                              draw_value(random_, type.scalar()));
    return typed(type, {.text = fmt::format("__builtin_bit_cast({}, ({}{{{}}}))", type.name(),
                                            type.as_unsigned().name(), elements)});
  }

  Node leaf(Type type, const Scope& scope) {
    if (random_.percent(15)) return constant(type);
    if (!scope.uniform) {
      if (scope.parameters == type && random_.percent(80))
        return {expression, type, random_.percent(50) ? "a" : "b"};
      if (!scope.parameters) {
        if (std::ranges::count(variables_, type) != 0 && random_.percent(35))
          return {expression, type, variable(type)};
        if (scope.nesting > 0 && type == Type::named("u32") && random_.percent(30))
          return {expression, type, counter(random_.below(scope.nesting))};
      }
    }
    return input_of(type, {random_.below(kItems), scope.uniform || random_.percent(10)});
  }

  Node operand(Type type, Scope scope) {
    if (scope.depth == 0 || (scope.depth < kExpressionDepth && random_.percent(35)))
      return leaf(type, scope);
    --scope.depth;
    scope.uniform |= random_.percent(10);
    return typed(type, fill(form_for(expression_forms(), type), type, scope));
  }

  Node test(Scope scope) {
    const Type type = type_where([](Type candidate) { return candidate.width == 1; });
    if (scope.depth == 0) return {condition, {}, "(@ < @)", {leaf(type, scope), leaf(type, scope)}};
    scope.depth = std::min(scope.depth - 1, 1U);
    scope.uniform |= random_.percent(15);
    Node node = fill(form_for(condition_forms(), type), type, scope);
    return {condition, {}, "(" + node.text + ")", std::move(node.children)};
  }

  Node list(Node::Kind kind, unsigned count, const Scope& scope) {
    Node node{kind};
    while (node.children.size() < count) {
      const Type type = random_.percent(60) ? random_.pick(favourites_) : any_type();
      const std::string_view form =
          form_for(kind == steps ? step_forms() : statement_forms(), type);
      const bool nests = form.find(kind == steps ? "$P" : "$B") != std::string_view::npos;
      if (!nests || scope.nesting < kNesting) node.children.push_back(fill(form, type, scope));
    }
    return node;
  }

  std::string dpp_control() {
    const unsigned count = 1 + random_.below(15);
    const unsigned across_rows = random_.pick(std::array{0x130U, 0x134U, 0x138U, 0x13cU});
    switch (random_.below(6)) {
      case 0: return fmt::format("{:#x}", random_.below(0x100));
      case 1: return fmt::format("{:#x}", 0x140 + random_.below(2));
      case 2: return fmt::format("ACROSS_ROWS ? {:#x} : {:#x}", across_rows, 0x160 + count);
      case 3: return fmt::format("ROW_SHARE ? {:#x} : {:#x}", 0x150 + count, 0x120 + count);
      default: return fmt::format("{:#x}", 0x100 + 0x10 * random_.below(3) + count);
    }
  }

  // The holes that become text; nothing for the others.
  std::optional<std::string> word(char hole, Type type, const Scope& scope) {
    switch (hole) {
      case 'T': return type.name();
      case 'U': return type.as_unsigned().name();
      case 'E': return type.element().name();
      case 'W': return std::to_string(type.scalar().bits);
      case 'n': return std::to_string(random_.below(type.scalar().bits));
      case 'k': return std::to_string(random_.below(256));
      case 'm': return std::to_string(random_.below(16));
      case 'd': return dpp_control();
      case 'w': return fmt::format("{:#x}", random_.below(1 << 24));
      case 'p':
        return std::to_string(random_.percent(30) ? 0x8000 + random_.below(0x100)
                                                  : random_.below(0x8000));
      case 'x': return std::to_string(random_.below(2 * type.width));
      case 'V': return variable(type);
      case 'A': return array(type);
      case 'I': return counter(scope.nesting);
      case 'S': return std::to_string(new_slot(type));
      default: return std::nullopt;
    }
  }

  Node part(char hole, Type type, Scope scope, bool in_step) {
    // Indices and counts stay small, or they would be most of the kernel.
    const Scope shallow{std::min(scope.depth, 1U), scope.nesting, scope.uniform || hole == 'q',
                        scope.parameters, scope.names_lane || hole == 'q'};
    switch (hole) {
      case 't': return operand(type, scope);
      case 'e':
      case 'l': return operand(type.element(), scope);
      case 'u':
      case 'q': return operand(Type::named("u32"), shallow);
      case 'b': return test(scope);
      case 'c': return constant(type);
      case 'o': return input_of(type, {random_.below(kItems), scope.uniform});
      case 'i': return operand(type_like(type, false), scope);
      case 'f': return convertible(type_like(type, true), scope);
      case 'v': return operand({type.index, type.bytes() < 8 ? 2U << random_.below(2) : 2}, scope);
      case 'z':
        return operand(type_where([&](Type other) {
                         return !other.is_float() && other.bytes() == type.bytes();
                       }),
                       scope);
      case 'r':
        return {fixed, {}, "@", {operand(type, {2, 0, scope.names_lane, type, scope.names_lane})}};
      case 'B':
        if (in_step) return list(statements, 1 + random_.below(4), {});
        return list(statements, 1 + random_.below(2), {.depth = 2, .nesting = scope.nesting + 1});
      case 'P': return list(steps, 2, {.nesting = kNesting});
      default: throw std::logic_error(fmt::format("a form has the unknown hole ${}", hole));
    }
  }

  void expand(std::string_view form, Type type, const Scope& scope, Node& node) {
    std::string_view choice;
    for (std::size_t at = 0; (at = form.find('$')) != std::string_view::npos;) {
      node.text += form.substr(0, at);
      const char hole = form[at + 1];
      form.remove_prefix(at + 2);
      if (hole == '(') choice = random_.pick(take_choices(form));
      if (hole == '(' || hole == '=') {
        expand(choice, type, scope, node);
        continue;
      }
      for (unsigned i = 0; i < (hole == 'l' || hole == 'x' ? type.width : 1); ++i) {
        const std::optional<std::string> text = word(hole, type, scope);
        if (!text) node.children.push_back(part(hole, type, scope, node.text == "EACH("));
        node.text += (i == 0 ? "" : ", ") + text.value_or("@");
      }
    }
    node.text += form;
  }

  Node fill(std::string_view form, Type type, const Scope& scope) {
    Node node;
    expand(form, type, scope, node);
    return node;
  }

  Random& random_;
  bool flushing_;
  std::array<Type, 3> favourites_;
  std::vector<Type> variables_;
  Kernel kernel_;
};

}  // namespace

Kernel generate_kernel(Random& random, bool flushing) {
  return Generator(random, flushing).kernel();
}

std::string generate_input(Random& random) {
  std::string input(kScalars.size() * kPoolBytes, '\0');
  char* next = input.data();
  for (const Scalar& scalar : kScalars) {
    const unsigned bytes = scalar.bits / 8;
    for (unsigned i = 0; i < kPoolBytes / bytes; ++i, next += bytes) {
      const std::uint64_t value = draw_value(random, scalar);
      std::memcpy(next, &value, bytes);
    }
  }
  return input;
}

}  // namespace wavecheck::differential
