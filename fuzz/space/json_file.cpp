#include "fuzz/space/json_file.hpp"

#include <fmt/core.h>
#include <llvm/ADT/ArrayRef.h>
#include <llvm/Support/ConvertUTF.h>

#include <algorithm>
#include <set>

#include "model/finding/text.hpp"
#include "toolchain/files.hpp"

namespace wavecheck::fuzz {
namespace {

constexpr int kMostLevels = 16;
constexpr std::int64_t kLargestInteger = (std::int64_t{1} << 62) - 1;

[[noreturn]] void refuse(const std::string& file, const std::string& reason) {
  throw std::invalid_argument(finding::printable(file + ": " + reason));
}

}  // namespace

std::string read_text(const std::filesystem::path& path, std::size_t most_bytes) {
  std::string bytes = toolchain::read_file(path, most_bytes), text;
  const llvm::ArrayRef<char> view(bytes.data(), bytes.size());
  if (!llvm::hasUTF16ByteOrderMark(view)) return bytes;
  if (!llvm::convertUTF16ToUTF8String(view, text)) refuse(path, "this is neither UTF-8 nor UTF-16");
  return text;
}

Json read_json(const std::filesystem::path& path, std::size_t most_bytes) {
  const std::string text = read_text(path, most_bytes);
  if (text.find('\0') != std::string::npos)
    refuse(path, "it has zero bytes, as UTF-16 without a byte-order mark does; save it as UTF-8");
  std::vector<std::set<std::string>> keys;  // of each open object
  const auto check = [&](int depth, Json::parse_event_t event, const Json& parsed) {
    if (depth > kMostLevels) refuse(path, fmt::format("it nests more than {} levels", kMostLevels));
    if (event == Json::parse_event_t::object_start) keys.emplace_back();
    if (event == Json::parse_event_t::object_end) keys.pop_back();
    if (event == Json::parse_event_t::key) {
      const auto key = parsed.get<std::string>();
      if (!key.starts_with("_comment") && !keys.back().insert(key).second)
        refuse(path, fmt::format("the key '{}' is repeated", key));
    }
    return true;
  };
  try {
    return Json::parse(text, check, true, true);
  } catch (const Json::exception& error) {
    const std::string_view message = error.what();
    refuse(path, std::string(message.substr(message.find(' ') + 1)));  // without the error's id
  }
}

void JsonPlace::reject(const std::string& reason) const { refuse(where(), reason); }

JsonPlace JsonPlace::inner(const Json& json, const std::string& key,
                           const std::string& step) const {
  JsonPlace place(json, file_);
  place.key_ = key;
  place.path_ = path_ + step;
  return place;
}

JsonPlace JsonPlace::operator[](const std::string& key) const {
  if (!json_->is_object()) reject("this must be an object");
  if (!has(key)) reject(fmt::format("the key '{}' is missing", key));
  return inner(json_->at(key), key, path_.empty() ? key : "." + key);
}

std::vector<JsonPlace> JsonPlace::members() const {
  if (!json_->is_object()) reject("this must be an object");
  std::vector<JsonPlace> members;
  for (const auto& [key, json] : json_->items())
    if (!key.starts_with("_comment"))
      members.push_back(inner(json, key, path_.empty() ? key : "." + key));
  return members;
}

std::vector<JsonPlace> JsonPlace::elements() const {
  if (!json_->is_array()) reject("this must be a list");
  std::vector<JsonPlace> elements;
  for (const Json& json : *json_)
    elements.push_back(inner(json, key_, fmt::format("[{}]", elements.size())));
  return elements;
}

void JsonPlace::allow_only(std::initializer_list<std::string_view> keys) const {
  std::string known;
  for (const std::string_view key : keys) known.append(" ").append(key);
  for (const JsonPlace& member : members())
    if (std::ranges::count(keys, member.key()) == 0)
      member.reject("unknown key; the keys are" + known);
}

std::int64_t JsonPlace::integer() const {
  if (!json_->is_number_integer()) reject("this must be a whole number");
  if (json_->is_number_unsigned() ? json_->get<std::uint64_t>() > kLargestInteger
                                  : json_->get<std::int64_t>() < -kLargestInteger)
    reject("a number must lie within 2^62 of zero");
  return json_->get<std::int64_t>();
}

std::uint64_t JsonPlace::unsigned_integer() const {
  if (!json_->is_number_unsigned()) reject("this must be a whole number, and not negative");
  return json_->get<std::uint64_t>();
}

bool JsonPlace::flag() const {
  if (!json_->is_boolean()) reject("this must be true or false");
  return json_->get<bool>();
}

std::string JsonPlace::text() const {
  if (!json_->is_string()) reject("this must be a string");
  return json_->get<std::string>();
}

harness::Value JsonPlace::value() const {
  if (json_->is_boolean()) return json_->get<bool>();
  if (json_->is_number_integer()) return integer();
  if (json_->is_number()) return json_->dump();
  if (!json_->is_string()) reject("this must be a number, a string, true or false");
  return text();
}

harness::Settings JsonPlace::settings() const {
  harness::Settings settings;
  for (const JsonPlace& member : members()) settings.set(member.key(), member.value());
  return settings;
}

Json json_of(const harness::Value& value) {
  return std::visit([](const auto& held) { return Json(held); }, value);
}

Json json_of(const harness::Settings& settings) {
  Json json = Json::object();
  for (const auto& [name, value] : settings.entries()) json[name] = json_of(value);
  return json;
}

}  // namespace wavecheck::fuzz
