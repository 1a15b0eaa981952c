#include "model/layout/tile/encoding_text.hpp"

#include <cmath>
#include <nlohmann/json.hpp>
#include <set>

#include "model/layout/base/reject.hpp"
#include "model/layout/tile/encoding_cpp.hpp"

namespace wavecheck::layout {
namespace {

using nlohmann::json;

std::vector<Digit> paired(const Index& majors, const Index& minors, std::string_view whose) {
  if (majors.size() != minors.size())
    reject("the majors of {} number {}, but the minors {}", whose, majors.size(), minors.size());
  std::vector<Digit> digits;
  digits.reserve(majors.size());
  for (std::size_t i = 0; i < majors.size(); ++i) digits.push_back({majors[i], minors[i]});
  return digits;
}

void split(const std::vector<Digit>& digits, Index& majors, Index& minors) {
  for (const Digit digit : digits) {
    majors.push_back(digit.major);
    minors.push_back(digit.minor);
  }
}

json parse_json(std::string_view text) {
  constexpr int kMostNesting = 16;
  std::vector<std::set<std::string>> keys;
  const auto check = [&](int depth, json::parse_event_t event, const json& value) {
    if (depth > kMostNesting) reject("the JSON nests deeper than {}", kMostNesting);
    if (event == json::parse_event_t::object_start) keys.emplace_back();
    if (event == json::parse_event_t::object_end) keys.pop_back();
    if (event == json::parse_event_t::key && !keys.back().insert(value.get<std::string>()).second)
      reject("the key {} appears twice", value.dump());
    return true;
  };
  try {
    return json::parse(text, check, true, true);
  } catch (const json::exception& error) {
    const std::string_view message = error.what();
    reject("neither a {}<...> nor JSON: {:.300}", kEncodingTemplate,
           message.substr(message.find(' ') + 1));
  }
}

const json::array_t& list_at(const json& value, std::string_view where) {
  if (!value.is_array()) reject("{} must be a list, not {:.40}", where, value.dump());
  return value.get_ref<const json::array_t&>();
}

Index integers(const json& list, std::string_view where) {
  constexpr double kLargestExact = 0x1p53;
  Index numbers;
  for (const json& each : list_at(list, where)) {
    if (!each.is_number() || std::abs(each.get<double>()) >= kLargestExact ||
        each != each.get<std::int64_t>())
      reject("{} holds {:.40}, which is not an integer below 2^53", where, each.dump());
    numbers.push_back(each.get<std::int64_t>());
  }
  return numbers;
}

EncodingLists lists_in(const json& object) {
  if (!object.is_object()) reject("an encoding must be a JSON object, not {:.40}", object.dump());
  const auto member = [&](const char* key) -> const json& {
    if (!object.contains(key)) reject("the key \"{}\" is missing", key);
    return object[key];
  };
  const auto sequence = [&](const char* key) { return integers(member(key), key); };
  const auto tuple = [&](const char* key) {
    std::vector<Index> sequences;
    for (const json& each : list_at(member(key), key))
      sequences.push_back(integers(each, fmt::format("{}[{}]", key, sequences.size())));
    return sequences;
  };
  return {sequence("RsLengths"), tuple("HsLengthss"),     tuple("Ps2RHssMajor"),
          tuple("Ps2RHssMinor"), sequence("Ys2RHsMajor"), sequence("Ys2RHsMinor")};
}

std::vector<FoundEncoding> find_json_encodings(std::string_view text) {
  const json document = parse_json(text);
  std::vector<FoundEncoding> found;
  for (const json& object : document.is_array() ? document : json::array({document})) {
    FoundEncoding& next = found.emplace_back();
    if (document.is_array()) next.place = fmt::format("entry {}", found.size());
    if (object.contains("name") && object["name"].is_string()) next.name = object["name"];
    try {
      next.lists = lists_in(object);
    } catch (const std::invalid_argument& error) {
      next.error = error.what();
    }
  }
  return found;
}

const FoundEncoding& choose(const std::vector<FoundEncoding>& found, std::string_view choice) {
  constexpr std::size_t kMostListed = 40;
  if (found.empty()) reject("the text holds no {}<...>", kEncodingTemplate);
  std::vector<std::size_t> matches;
  for (std::size_t i = 0; i < found.size(); ++i)
    if (choice.empty() || choice == found[i].name || choice == std::to_string(i + 1))
      matches.push_back(i);
  if (matches.size() == 1) return found[matches.front()];

  std::string menu;
  for (std::size_t n = 0;
       n < std::min(matches.empty() ? found.size() : matches.size(), kMostListed); ++n) {
    const std::size_t i = matches.empty() ? n : matches[n];
    menu += fmt::format("\n  #{}  {}{}{}", i + 1, found[i].place, found[i].name.empty() ? "" : ": ",
                        found[i].name);
  }
  if (matches.empty()) reject("no encoding is called '{}'; there are{}", choice, menu);
  reject("there are {} encodings; choose one by appending #NAME or #NUMBER{}", matches.size(),
         menu);
}

}  // namespace

EncodingLists to_lists(const Encoding& encoding) {
  EncodingLists lists{encoding.r, encoding.h};
  for (const std::vector<Digit>& p : encoding.p)
    split(p, lists.ps_to_rhss_major.emplace_back(), lists.ps_to_rhss_minor.emplace_back());
  split(encoding.y, lists.ys_to_rhs_major, lists.ys_to_rhs_minor);
  return lists;
}

Encoding from_lists(const EncodingLists& lists) {
  if (lists.ps_to_rhss_major.size() != lists.ps_to_rhss_minor.size())
    reject("Ps2RHssMajor has {} lists, but Ps2RHssMinor has {}", lists.ps_to_rhss_major.size(),
           lists.ps_to_rhss_minor.size());
  Encoding encoding{lists.rs_lengths,
                    lists.hs_lengthss,
                    {},
                    paired(lists.ys_to_rhs_major, lists.ys_to_rhs_minor, "the Ys")};
  for (std::size_t i = 0; i < lists.ps_to_rhss_major.size(); ++i)
    encoding.p.push_back(
        paired(lists.ps_to_rhss_major[i], lists.ps_to_rhss_minor[i], fmt::format("P{}", i)));
  return encoding;
}

std::string to_cpp(const Encoding& encoding) {
  const auto sequence = [](const Index& numbers) { return "sequence<" + joined(numbers) + ">"; };
  const auto tuple = [&](const std::vector<Index>& sequences) {
    std::string inner;
    for (const Index& each : sequences)
      inner.append(inner.empty() ? "" : ", ").append(sequence(each));
    return "tuple<" + inner + ">";
  };
  const EncodingLists lists = to_lists(encoding);
  return fmt::format("{}<{}, {}, {}, {}, {}, {}>", kEncodingTemplate, sequence(lists.rs_lengths),
                     tuple(lists.hs_lengthss), tuple(lists.ps_to_rhss_major),
                     tuple(lists.ps_to_rhss_minor), sequence(lists.ys_to_rhs_major),
                     sequence(lists.ys_to_rhs_minor));
}

Distribution read_distribution(std::string_view text, const Definitions& definitions,
                               std::string_view choice) {
  if (text.size() > kLongestEncodingText)
    reject("the text is longer than {} MiB", kLongestEncodingText >> 20);
  if (text.find('\0') != std::string_view::npos)
    reject("the text holds NUL bytes; save it as UTF-8");
  if (trimmed(text).empty()) reject("the text is empty");
  const bool is_cpp =
      text.find(kEncodingTemplate) != std::string_view::npos && !json::accept(text, true);
  const std::vector<FoundEncoding> found =
      is_cpp ? find_cpp_encodings(text, definitions) : find_json_encodings(text);
  const FoundEncoding& chosen = choose(found, choice);
  try {
    if (!chosen.error.empty()) reject("{}", chosen.error);
    return Distribution(from_lists(chosen.lists));
  } catch (const std::invalid_argument& error) {
    reject("{}{}{}", chosen.place, chosen.place.empty() ? "" : ": ", error.what());
  }
}

}  // namespace wavecheck::layout
