#include "model/layout/tile/encoding_cpp.hpp"

#include <algorithm>
#include <map>
#include <set>
#include <utility>

#include "model/layout/base/reject.hpp"

namespace wavecheck::layout {
namespace {

constexpr std::size_t kNone = std::string_view::npos;

// Without a terminal's colour codes and a web page's no-break spaces.
std::string plain_text(std::string_view text) {
  std::string result;
  while (!text.empty()) {
    if (text.starts_with("\x1b[")) {
      text.remove_prefix(std::min(text.find_first_not_of("0123456789;", 2), text.size() - 1) + 1);
      continue;
    }
    const bool is_no_break_space = text.starts_with("\xc2\xa0");
    result += is_no_break_space ? ' ' : text.front();
    text.remove_prefix(is_no_break_space ? 2 : 1);
  }
  return result;
}

// Blanks out comments and line continuations, and keeps the line numbers.
std::string without_comments(std::string text) {
  for (std::size_t i = 0; i < text.size(); ++i) {
    const std::string_view rest = std::string_view(text).substr(i);
    // A doubled slash between two words is part of a path in a compiler's message.
    const bool in_path =
        i > 0 && is_word_character(text[i - 1]) && rest.size() > 2 && is_word_character(rest[2]);
    std::size_t length = rest.starts_with('\\') ? 1 : 0;
    if (rest.starts_with("//") && !in_path)
      length = std::min(rest.find_first_of("\r\n"), rest.size());
    if (rest.starts_with("/*")) length = std::min(rest.find("*/", 2), rest.size() - 2) + 2;
    for (char& c : std::span(text).subspan(i, length))
      if (c != '\n') c = ' ';
  }
  return text;
}

std::string_view first_word(std::string_view text) {
  return {text.begin(), std::ranges::find_if_not(text, is_word_character)};
}

std::string_view last_word(std::string_view text) {
  text = trimmed(text);
  return {std::find_if_not(text.rbegin(), text.rend(), is_word_character).base(), text.end()};
}

// The arguments of the template whose '<' begins `text`.
std::vector<std::string_view> template_arguments(std::string_view text) {
  constexpr std::size_t kLongest = 1 << 14;
  std::vector<std::string_view> arguments;
  int angles = 0, parentheses = 0;
  for (std::size_t i = 0, start = 1; i < std::min(text.size(), kLongest) && text[i] != ';'; ++i) {
    parentheses += (text[i] == '(') - (text[i] == ')');
    if (parentheses != 0) continue;
    if (text.substr(i).starts_with("<<")) {
      ++i;
      continue;
    }
    angles += (text[i] == '<') - (text[i] == '>');
    if (angles != 0 && (angles != 1 || text[i] != ',')) continue;
    arguments.push_back(trimmed(text.substr(start, i - start)));
    start = i + 1;
    if (angles != 0) continue;
    if (arguments.size() == 1 && arguments.front().empty()) arguments.clear();
    return arguments;
  }
  reject("a '<' has no '>' (within {} characters): the text is cut short", kLongest);
}

std::vector<std::string_view> arguments_of(std::string_view type, std::string_view wanted) {
  const std::size_t open = type.find('<');
  if (open == kNone || last_word(type.substr(0, open)) != wanted || !type.ends_with('>'))
    reject("expected {}<...>, but found '{:.60}'", wanted, type);
  return template_arguments(type.substr(open));
}

// The constants in scope at a point of the text. A branch of an #if is a scope too, so a value that
// depends on the branch is unknown after it.
class Constants {
 public:
  struct Value {
    std::int64_t number = 0;
    std::set<std::string> unknown;  // the names that it still needs
    std::string error;
  };

  explicit Constants(const Definitions& given) : given_(given) {}

  void open_scope() { scopes_.emplace_back(); }
  void close_scope() {
    if (scopes_.empty()) return;
    for (const std::string& name : scopes_.back()) declared_[name].pop_back();
    scopes_.pop_back();
  }

  // What the branch declared goes on hiding any outer constant of the same name.
  void close_branch() {
    if (scopes_.empty()) return;
    const std::set<std::string> names(scopes_.back().begin(), scopes_.back().end());
    close_scope();
    for (const std::string& name : names) hide(name);
  }

  // A template's parameters hide outer constants until its declaration ends, or through its body.
  void add_parameters(std::string_view text) {
    constexpr std::size_t kLongest = 1 << 11;
    int angles = 0;
    bool in_default = false;
    for (std::size_t i = 0; i < std::min(text.size(), kLongest) && text[i] != ';'; ++i) {
      const char sign = text[i];
      if (angles == 1 && (sign == ',' || sign == '=' || sign == '>')) {
        if (!in_default) parameters_.emplace(last_word(text.substr(0, i)));
        in_default = sign == '=';
      }
      angles += (sign == '<') - (sign == '>');
      if (angles == 0) break;
    }
  }
  void drop_parameters() { parameters_.clear(); }
  void open_body() {
    open_scope();
    for (const std::string& name : std::exchange(parameters_, {})) hide(name);
  }

  void declare(const std::string& name, std::string_view initialiser) {
    Value value = evaluate(initialiser);
    if (!value.error.empty()) value.error = fmt::format("{}: {:.300}", name, value.error);
    bind(name, std::move(value));
  }

  Value evaluate(std::string_view text) const {
    constexpr std::size_t kMostReported = 32;
    Value result;
    try {
      const Expression expression(text);
      for (const std::string& name : expression.names()) {
        Value part = lookup(name);
        if (!part.error.empty()) return part;
        if (result.unknown.size() < kMostReported) result.unknown.merge(part.unknown);
      }
      if (result.unknown.empty())
        result.number =
            expression.evaluate([&](const std::string& name) { return lookup(name).number; });
    } catch (const std::invalid_argument& error) {
      result.error = error.what();
    }
    return result;
  }

 private:
  void bind(const std::string& name, Value value) {
    declared_[name].push_back(std::move(value));
    if (!scopes_.empty()) scopes_.back().push_back(name);
  }
  void hide(const std::string& name) { bind(name, {0, {name}}); }

  Value lookup(const std::string& name) const {
    for (const std::string_view spelling : {std::string_view(name), unqualified(name)})
      if (const auto given = given_.find(spelling); given != given_.end()) return {given->second};
    if (parameters_.contains(name)) return {0, {name}};
    const auto declared = declared_.find(name);
    return declared == declared_.end() || declared->second.empty() ? Value{0, {name}}
                                                                   : declared->second.back();
  }

  const Definitions& given_;
  std::map<std::string, std::vector<Value>> declared_;
  std::vector<std::vector<std::string>> scopes_;
  std::set<std::string> parameters_;
};

EncodingLists read_lists(std::string_view text, const Constants& constants) {
  std::set<std::string> unknown;
  const auto sequence = [&](std::string_view type) {
    Index numbers;
    for (const std::string_view argument : arguments_of(type, "sequence")) {
      Constants::Value value = constants.evaluate(argument);
      if (!value.error.empty()) reject("{}", value.error);
      unknown.merge(value.unknown);
      numbers.push_back(value.number);
    }
    return numbers;
  };
  const auto tuple = [&](std::string_view type) {
    std::vector<Index> sequences;
    for (const std::string_view argument : arguments_of(type, "tuple"))
      sequences.push_back(sequence(argument));
    return sequences;
  };
  const std::vector<std::string_view> parts = template_arguments(text);
  for (const std::string_view part : parts)
    if (part.find("...") != kNone)
      reject("part of the type is left out as '...'; compile with -fno-elide-type");
  if (parts.size() != 6) reject("{} takes 6 arguments, not {}", kEncodingTemplate, parts.size());
  EncodingLists lists{sequence(parts[0]), tuple(parts[1]),    tuple(parts[2]),
                      tuple(parts[3]),    sequence(parts[4]), sequence(parts[5])};
  if (unknown.empty()) return lists;
  std::string names;
  for (const std::string& name : unknown) names.append(names.empty() ? "" : ", ").append(name);
  reject("no value is known for {}; give each as -D NAME=VALUE", names);
}

// A compiler's message repeats its types, and quotes source that makes no sense by itself.
void drop_noise(std::vector<FoundEncoding>& found) {
  std::vector<FoundEncoding> kept;
  for (const FoundEncoding& each : found)
    if (each.error.empty() && std::ranges::count(kept, each.lists, &FoundEncoding::lists) == 0)
      kept.push_back(each);
  if (kept.empty())
    found.resize(std::min<std::size_t>(found.size(), 1));
  else
    found = std::move(kept);
}

}  // namespace

std::vector<FoundEncoding> find_cpp_encodings(std::string_view source,
                                              const Definitions& definitions) {
  constexpr std::size_t kLongestDeclaration = 1 << 12;
  const std::string cleaned = without_comments(plain_text(source));
  std::vector<FoundEncoding> found;
  Constants constants(definitions);
  std::string_view declaring;  // the name that the present statement declares
  std::size_t line = 1;
  for (std::string_view rest = cleaned; !rest.empty();) {
    const std::string_view word = first_word(rest);
    const char sign = rest.front();
    rest.remove_prefix(std::max<std::size_t>(word.size(), 1));
    const std::string_view directive = sign == '#' ? first_word(trimmed(rest)) : "";
    line += sign == '\n';
    if (sign == ';' || sign == '{') declaring = "";
    const bool is_default_argument = rest.starts_with("})") || rest.starts_with("},");
    if (sign == ';') constants.drop_parameters();
    if (sign == '}') constants.close_scope();
    if (sign == '{') is_default_argument ? constants.open_scope() : constants.open_body();
    if (directive == "endif" || directive.starts_with("el")) constants.close_branch();
    if (directive.starts_with("if") || directive.starts_with("el")) constants.open_scope();

    if (word == "template" && trimmed(rest).starts_with('<')) {
      constants.add_parameters(trimmed(rest));
    } else if (word == "constexpr" || word == "using") {
      const std::string_view statement =
          rest.substr(0, rest.substr(0, kLongestDeclaration).find(';'))
              .substr(0, kLongestDeclaration);
      const std::size_t equals = statement.find_first_of("=({");
      if (equals == kNone || statement[equals] == '(') continue;
      declaring = last_word(statement.substr(0, equals));
      const std::size_t end = statement[equals] == '{' ? statement.find('}', equals) : kNone;
      if (word == "constexpr")
        constants.declare(std::string(declaring), statement.substr(0, end).substr(equals + 1));
    } else if (word == kEncodingTemplate && trimmed(rest).starts_with('<')) {
      FoundEncoding& next =
          found.emplace_back(FoundEncoding{std::string(declaring), fmt::format("line {}", line)});
      try {
        next.lists = read_lists(trimmed(rest), constants);
      } catch (const std::invalid_argument& error) {
        next.error = error.what();
      }
    }
  }
  for (const std::string_view mark : {": error: ", ": fatal error: ", ": warning: ", ": note: "})
    if (cleaned.find(mark) != kNone) drop_noise(found);
  return found;
}

}  // namespace wavecheck::layout
