#include "model/runtime/dispatch/printf.hpp"

#include <algorithm>
#include <bit>
#include <cstdio>
#include <cstring>
#include <optional>
#include <string_view>

namespace wavecheck::runtime {
namespace {

constexpr i64 kWidest = 65536;

class Words {
 public:
  explicit Words(std::span<const u64> words) : rest_(words) {}

  [[nodiscard]] bool empty() const { return rest_.empty(); }

  u64 number() {
    const u64 word = empty() ? 0 : rest_.front();
    skip(1);
    return word;
  }

  std::string text() {
    if (empty()) return {};
    const auto* start = reinterpret_cast<const char*>(rest_.data());
    std::string result(start, strnlen(start, rest_.size_bytes()));
    skip(result.size() / 8 + 1);
    return result;
  }

 private:
  void skip(std::size_t count) { rest_ = rest_.subspan(std::min(count, rest_.size())); }

  std::span<const u64> rest_;
};

std::string_view take_any_of(std::string_view& text, std::string_view characters) {
  const std::string_view taken = text.substr(0, text.find_first_not_of(characters));
  text.remove_prefix(taken.size());
  return taken;
}

i64 take_width(std::string_view& format, Words& words) {
  if (format.starts_with('*')) {
    format.remove_prefix(1);
    return std::clamp<i64>(static_cast<i32>(words.number()), -kWidest, kWidest);
  }
  i64 width = 0;
  for (const char digit : take_any_of(format, "0123456789"))
    width = std::min(width * 10 + (digit - '0'), kWidest);
  return width;
}

template <class Value>
std::string printed(const std::string& specifier, Value value) {
  const int length = std::snprintf(nullptr, 0, specifier.c_str(), value);
  std::string text(static_cast<std::size_t>(std::max(length, 0)), '\0');
  std::snprintf(text.data(), text.size() + 1, specifier.c_str(), value);
  return text;
}

// Takes one conversion, after its '%', off the format. The specifier that the C library gets is put
// together anew, so that it fits the value whatever the kernel sent.
std::optional<std::string> convert(std::string_view& format, Words& words) {
  std::string specifier = "%" + std::string(take_any_of(format, "-+ #0"));
  if (const i64 width = take_width(format, words); width != 0) specifier += std::to_string(width);
  if (format.starts_with('.')) {
    format.remove_prefix(1);
    if (const i64 digits = take_width(format, words); digits >= 0)
      specifier.append(".").append(std::to_string(digits));
  }
  const std::string_view length = take_any_of(format, "hlLjzt");
  if (format.empty() || words.empty()) return std::nullopt;
  const char conversion = format.front();
  format.remove_prefix(1);

  const int unused_bits = length == "hh" ? 56 : length == "h" ? 48 : length.empty() ? 32 : 0;
  const auto is_any_of = [&](std::string_view set) { return set.find(conversion) != set.npos; };
  if (conversion == 's') return printed(specifier + 's', words.text().c_str());
  const u64 word = words.number();
  if (is_any_of("di"))
    return printed(specifier + "lld", static_cast<long long>(word << unused_bits) >> unused_bits);
  if (is_any_of("ouxX"))
    return printed(specifier + "ll" + conversion,
                   static_cast<unsigned long long>(word << unused_bits >> unused_bits));
  if (is_any_of("fFeEgGaA")) return printed(specifier + conversion, std::bit_cast<double>(word));
  if (conversion == 'c') return printed(specifier + 'c', static_cast<int>(word & 0xff));
  if (conversion == 'p') return printed(specifier + 'p', std::bit_cast<void*>(word));
  if (conversion == 'n') return "";
  return std::nullopt;
}

}  // namespace

std::string format_printf(std::span<const u64> words) {
  Words arguments(words);
  const std::string whole_format = arguments.text();
  std::string_view format = whole_format;
  std::string output;
  for (;;) {
    const std::size_t percent = format.find('%');
    output += format.substr(0, percent);
    if (percent == std::string_view::npos) return output;
    format.remove_prefix(percent + 1);
    if (format.starts_with('%')) {
      output += '%';
      format.remove_prefix(1);
    } else if (const auto text = convert(format, arguments)) {
      output += *text;
    } else {
      return output;
    }
  }
}

}  // namespace wavecheck::runtime
