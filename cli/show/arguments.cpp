#include "cli/show/arguments.hpp"

#include <algorithm>
#include <array>
#include <cctype>
#include <cstdio>
#include <cstring>
#include <filesystem>
#include <memory>

#include "model/finding/text.hpp"
#include "model/layout/tile/encoding_text.hpp"

namespace wavecheck::cli::show {
namespace {

constexpr std::size_t kNone = std::string_view::npos;

// What the mnemonics and the builtin of one instruction have in common: "mfmaf3232x32x4f16".
std::string stem(std::string_view name) {
  constexpr std::string_view kDecorations[] = {"v",     "builtin", "amdgcn", "w32", "w64",
                                               "gfx12", "1k",      "2b",     "4b",  "16b"};
  std::string result;
  for (const std::string_view part : split(name, "_"))
    if (std::ranges::count(kDecorations, part) == 0) result += part;
  // These are gfx90a's first bf16 instructions, not their namesakes with "_1k".
  const bool is_old_bf16 =
      result.starts_with("mfma") && name.ends_with("bf16") && !name.ends_with("_bf16");
  return is_old_bf16 ? result + "old" : result;
}

const layout::MatrixInstruction* match_on(const Target& target, std::string_view name) {
  for (const std::span list :
       {layout::matrix_instructions(target), layout::sparse_matrix_instructions(target)})
    for (const layout::MatrixInstruction& each : list)
      if (stem(each.mnemonic) == stem(name)) return &each;
  return nullptr;
}

const Target& target_with(std::string_view name, const CommonOptions& common) {
  if (common.arch.empty() && name.ends_with("_gfx12")) return target_named("gfx1201");
  const Target& preferred = target_of(common);
  if (match_on(preferred, name) != nullptr) return preferred;
  std::vector<const Target*> others;
  std::string names;
  for (const Target& target : representative_targets()) {
    if (match_on(target, name) == nullptr) continue;
    others.push_back(&target);
    names.append(names.empty() ? "" : " and ").append(target.name);
  }
  if (others.empty())
    reject("no matrix instruction is called '{}'; `wavecheck show matrix --arch {}` lists them",
           name, preferred.name);
  if (!common.arch.empty())
    reject("{} does not have {}, which is on {}", preferred.name, name, names);
  const auto is_laid_out_otherwise = [&](const Target* other) {
    return other->matrix_cores.fragments != others.front()->matrix_cores.fragments;
  };
  if (std::ranges::any_of(others, is_laid_out_otherwise))
    reject("{} is on {}; choose with --arch", name, names);
  return *others.front();
}

std::string read_source(const std::string& path) {
  const auto close = [](std::FILE* file) { return file == stdin ? 0 : std::fclose(file); };
  const std::unique_ptr<std::FILE, decltype(close)> file(
      path == "-" ? stdin : std::fopen(path.c_str(), "rb"), close);
  if (!file) reject("{}", std::strerror(errno));
  // One byte more than the reader takes, so that it can refuse an endless file.
  std::string text(layout::kLongestEncodingText + 1, '\0');
  text.resize(std::fread(text.data(), 1, text.size(), file.get()));
  if (std::ferror(file.get()) != 0) reject("{}", std::strerror(errno));
  return text;
}

}  // namespace

bool names_instruction(std::string_view source) {
  const std::string name = stem(source);
  return std::ranges::any_of(std::array{"mfma", "wmma", "smfmac", "swmmac"},
                             [&](const char* kind) { return name.starts_with(kind); }) &&
         source.find_first_of("./#") == kNone;
}

std::vector<std::string_view> split(std::string_view text, std::string_view separators) {
  std::vector<std::string_view> pieces;
  for (std::size_t start = 0; start <= text.size();) {
    const std::size_t end = std::min(text.find_first_of(separators, start), text.size());
    pieces.push_back(layout::trimmed(text.substr(start, end - start)));
    start = end + 1;
  }
  return pieces;
}

std::int64_t integer(std::string_view option, std::string_view text) {
  return about(option, [&] { return layout::parse_integer(text); });
}

Index integers(std::string_view option, std::string_view text) {
  if (text.starts_with('(') && text.ends_with(')')) text = text.substr(1, text.size() - 2);
  Index values;
  for (const std::string_view piece : split(text, ",")) values.push_back(integer(option, piece));
  return values;
}

Index shape(std::string_view option, std::string_view text) {
  std::string commas(text);
  std::ranges::replace_if(commas, [](char c) { return c == 'x' || c == 'X'; }, ',');
  return integers(option, commas);
}

Index counted(Index values, std::size_t least, std::size_t most, std::string_view option,
              std::string_view form) {
  if (values.size() < least || values.size() > most)
    reject("{} takes {}, but got {}", option, form, finding::counted(values.size(), "number"));
  return values;
}

std::pair<std::string_view, std::string_view> assignment(std::string_view option,
                                                         std::string_view text) {
  const std::size_t equals = text.find('=');
  if (equals == kNone || equals == 0) reject("{} takes NAME=VALUE, not '{}'", option, text);
  return {layout::trimmed(text.substr(0, equals)), layout::trimmed(text.substr(equals + 1))};
}

const Target& target_of(const CommonOptions& common) {
  return target_named(common.arch.empty() ? "gfx942" : common.arch);
}

layout::Definitions definitions_of(const CommonOptions& common) {
  layout::Definitions definitions{{"get_warp_size()", target_of(common).wave_size}};
  for (const std::string& text : common.definitions) {
    const auto [name, value] = assignment("-D", text);
    std::string key(name);
    std::erase(key, ' ');
    definitions[key] = integer("-D " + key, value);
  }
  return definitions;
}

TargetInstruction instruction_named(std::string_view name, const CommonOptions& common) {
  std::string lower(name);
  for (char& c : lower) c = static_cast<char>(std::tolower(static_cast<unsigned char>(c)));
  const Target& target = target_with(lower, common);
  const layout::MatrixInstruction* const match = match_on(target, lower);
  if (match == nullptr) reject("{} does not have {}", target.name, name);
  return {target, lower.find("_w64") == kNone ? *match : layout::with_wave_size(*match, 64)};
}

layout::Operand operand_named(std::string_view name) {
  if (name == "index") return layout::Operand::index;
  const std::size_t position = name.size() == 1 ? std::string_view("abcdABCD").find(name) : kNone;
  if (position == kNone) reject("an operand is a, b, c, d or index, not '{}'", name);
  return static_cast<layout::Operand>(position % 4);
}

layout::Distribution distribution_from(const std::string& source, const CommonOptions& common) {
  const layout::Definitions definitions = definitions_of(common);
  if (source.find_first_of("<{") != kNone) return layout::read_distribution(source, definitions);
  if (names_instruction(source)) {
    const std::vector<std::string_view> parts = split(source, ":");
    if (parts.size() != 2) reject("name an operand of the instruction, as in {}:a", parts.front());
    return layout::fragment(instruction_named(parts[0], common).instruction,
                            operand_named(parts[1]))
        .distribution;
  }
  // The file's own name may hold a '#'.
  std::error_code none;
  std::size_t hash = std::filesystem::exists(source, none) ? kNone : source.rfind('#');
  if (hash != kNone && source.find('/', hash) != kNone) hash = kNone;
  const std::string path = source.substr(0, hash);
  return about(path == "-" ? "standard input" : path, [&] {
    return layout::read_distribution(read_source(path), definitions,
                                     hash == kNone ? "" : source.substr(hash + 1));
  });
}

}  // namespace wavecheck::cli::show
