// JSON files as people write them, read with errors that name the key.
#pragma once

#include <filesystem>
#include <nlohmann/json.hpp>
#include <string>

#include "harness/settings.hpp"
#include "model/finding/json_text.hpp"

namespace wavecheck::fuzz {

using Json = nlohmann::ordered_json;
using finding::dump;

// As UTF-8, also if it was saved as UTF-16, as Windows PowerShell does. Throws
// std::invalid_argument.
std::string read_text(const std::filesystem::path& path, std::size_t most_bytes);

// Comments, a byte-order mark, UTF-16 and CRLF are fine. A larger file, nesting of more than 16
// levels and a repeated key throw std::invalid_argument, as broken JSON does.
Json read_json(const std::filesystem::path& path, std::size_t most_bytes = 1 << 20);

// A value of a file, and the keys that lead to it. Each accessor throws if it is of another type.
class JsonPlace {
 public:
  JsonPlace(const Json& json, std::string file) : json_(&json), file_(std::move(file)) {}

  [[noreturn]] void reject(const std::string& reason) const;

  // "space.json: tile_config.block_m"
  [[nodiscard]] std::string where() const { return path_.empty() ? file_ : file_ + ": " + path_; }
  [[nodiscard]] const Json& json() const { return *json_; }
  [[nodiscard]] const std::string& key() const { return key_; }

  // Members whose key begins with "_comment" are left out.
  [[nodiscard]] std::vector<JsonPlace> members() const;
  [[nodiscard]] std::vector<JsonPlace> elements() const;
  [[nodiscard]] bool has(const std::string& key) const { return json_->contains(key); }
  [[nodiscard]] JsonPlace operator[](const std::string& key) const;
  void allow_only(std::initializer_list<std::string_view> keys) const;

  // Within 2^62 of zero.
  [[nodiscard]] std::int64_t integer() const;
  [[nodiscard]] std::uint64_t unsigned_integer() const;
  [[nodiscard]] bool flag() const;
  [[nodiscard]] std::string text() const;
  // A number with a fraction becomes a word.
  [[nodiscard]] harness::Value value() const;
  [[nodiscard]] harness::Settings settings() const;

 private:
  [[nodiscard]] JsonPlace inner(const Json& json, const std::string& key,
                                const std::string& step) const;

  const Json* json_;
  std::string file_, path_, key_;
};

Json json_of(const harness::Value& value);
Json json_of(const harness::Settings& settings);

}  // namespace wavecheck::fuzz
