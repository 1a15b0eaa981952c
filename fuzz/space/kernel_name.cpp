#include "fuzz/space/kernel_name.hpp"

#include <array>
#include <charconv>
#include <ranges>
#include <span>

namespace wavecheck::fuzz {
namespace {

struct Field {
  char separator;
  std::string_view parameter;
  std::string_view usual;        // if the config leaves it out; for a flag, its word for false
  std::string_view when_true{};  // makes it a flag
  bool usually_true = false;
};

constexpr auto kPooling = std::to_array<Field>({{'_', "dtype"},
                                                {'_', "pooling_dim", "2d"},
                                                {'_', "reduce_op", "max"},
                                                {'_', "output_index", "noidx", "idx"},
                                                {'_', "propagate_nan", "nonan", "nan"},
                                                {'_', "block_m"},
                                                {'x', "block_n"},
                                                {'_', "warp_m"},
                                                {'x', "warp_n"},
                                                {'_', "warp_tile_m"},
                                                {'x', "warp_tile_n"},
                                                {'_', "thread_tile_m"},
                                                {'x', "thread_tile_n"}});

constexpr auto kContraction = std::to_array<Field>({{'_', "dtype"},
                                                    {'_', "layout", "rcr"},
                                                    {'_', "pipeline", "compv3"},
                                                    {'_', "epilogue", "default"},
                                                    {'_', "scheduler", "intrawave"},
                                                    {'_', "pad_m", "False", "True", true},
                                                    {'_', "pad_n", "False", "True", true},
                                                    {'_', "pad_k", "False", "True", true},
                                                    {'_', "persistent", "False", "True"},
                                                    {'_', "tile_m"},
                                                    {'x', "tile_n"},
                                                    {'x', "tile_k"},
                                                    {'_', "warp_m"},
                                                    {'x', "warp_n"},
                                                    {'x', "warp_k", "1"},
                                                    {'_', "warp_tile_m"},
                                                    {'x', "warp_tile_n"},
                                                    {'x', "warp_tile_k"}});

std::span<const Field> fields_of(std::string_view family) {
  if (family == "pooling") return kPooling;
  if (family == "contraction") return kContraction;
  return {};
}

std::optional<Value> value_of(const Field& field, std::string_view text) {
  if (!field.when_true.empty()) {
    if (text != field.usual && text != field.when_true) return std::nullopt;
    return text == field.when_true;
  }
  std::int64_t number = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), number);
  return error == std::errc{} && end == text.end() ? Value(number) : Value(std::string(text));
}

}  // namespace

std::string kernel_name(std::string_view family, const Config& config) {
  const std::span fields = fields_of(family);
  std::string name = fields.empty() ? "" : family == "pooling" ? "pool" : "batched_contraction";
  for (const Field& field : fields) {
    name += field.separator;
    if (!field.when_true.empty())
      name += config.flag_or(field.parameter, field.usually_true) ? field.when_true : field.usual;
    else if (const Value* value = config.find(field.parameter))
      name += harness::to_text(*value);
    else
      name += field.usual;
  }
  return name;
}

// From the right, since the prefix may have any number of words.
std::optional<Config> parse_kernel_name(std::string_view family, std::string_view name) {
  const std::span fields = fields_of(family);
  if (fields.empty()) return std::nullopt;
  Config config;
  for (const Field& field : fields) config.set(field.parameter, {});
  for (const Field& field : std::views::reverse(fields)) {
    const std::size_t at = name.rfind(field.separator);
    if (at == std::string_view::npos) return std::nullopt;
    const std::optional<Value> value = value_of(field, name.substr(at + 1));
    if (!value) return std::nullopt;
    config.set(field.parameter, *value);
    name = name.substr(0, at);
  }
  return config;
}

}  // namespace wavecheck::fuzz
