#include "cli/isa_table.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <map>
#include <set>
#include <stdexcept>
#include <tuple>

#include "model/finding/text.hpp"
#include "model/isa/listing.hpp"
#include "model/wave/instructions/repertoire.hpp"

namespace wavecheck::cli {
namespace {

using finding::with_commas;
using Level = wave::Fidelity::Level;

constexpr std::array kLevelNames{"exact", "approximate", "unsupported"};

const char* name_of(Level level) { return kLevelNames.at(static_cast<std::size_t>(level)); }

// A mnemonic has a row for each fidelity that its operands and modifiers give it.
class Table {
 public:
  explicit Table(const Target& target) : target_(target) {}

  void add(const std::string& mnemonic, const isa::Instruction& instruction,
           std::uint32_t wave_size) {
    const wave::Fidelity fidelity =
        instruction.valid ? wave::fidelity_of(target_, instruction, wave_size)
                          : wave::Fidelity{Level::unsupported, "bytes that are no instruction"};
    ++rows_[{mnemonic, fidelity.level, fidelity.note}];
    if (!fidelity.may_stop.empty()) stops_[fidelity.may_stop].insert(mnemonic);
  }

  void add_kernel(const isa::KernelInfo& kernel) {
    if (kernel.wave_size != target_.wave_size && !target_.has_both_wave_sizes)
      ++refused_kernels_[fmt::format("waves of {} lanes", kernel.wave_size)];
  }

  [[nodiscard]] bool is_supported() const {
    return mnemonics_at(Level::unsupported) == 0 && refused_kernels_.empty();
  }

  [[nodiscard]] std::size_t mnemonics_at(Level wanted) const {
    // Rows are sorted, so a mnemonic's last one has its worst level.
    std::map<std::string_view, Level> worst;
    for (const auto& [row, count] : rows_) worst[std::get<0>(row)] = std::get<1>(row);
    std::size_t count = 0;
    for (const auto& [mnemonic, level] : worst) count += level == wanted ? 1 : 0;
    return count;
  }

  void print(bool with_counts) const {
    std::uint64_t instructions = 0;
    for (const auto& [row, count] : rows_) {
      const auto& [mnemonic, level, note] = row;
      const std::string line = fmt::format(
          "{}{:40} {:12} {}", with_counts ? fmt::format("{:>11}  ", with_commas(count)) : "",
          mnemonic, name_of(level), note);
      fmt::print("{}\n", line.substr(0, line.find_last_not_of(' ') + 1));
      instructions += count;
    }
    print_stops();
    const std::size_t exact = mnemonics_at(Level::exact);
    const std::size_t approximate = mnemonics_at(Level::approximate);
    const std::size_t unsupported = mnemonics_at(Level::unsupported);
    fmt::print("{}: {}{} mnemonics: {} exact, {} approximate, {} unsupported\n", target_.name,
               with_counts ? with_commas(instructions) + " instructions with " : "",
               with_commas(exact + approximate + unsupported), with_commas(exact),
               with_commas(approximate), with_commas(unsupported));
  }

 private:
  void print_stops() const {
    constexpr std::size_t kMostNamed = 3;
    for (const auto& [cause, mnemonics] : stops_) {
      std::vector<std::string> named(mnemonics.begin(), mnemonics.end());
      if (named.size() > kMostNamed) {
        named.resize(kMostNamed);
        named.back() += fmt::format(" and {} more", mnemonics.size() - kMostNamed);
      }
      fmt::print("a run can still stop at {} if {}\n", fmt::join(named, ", "), cause);
    }
    for (const auto& [need, count] : refused_kernels_)
      fmt::print("{} of its kernels cannot be launched: {} are not modelled on {}\n",
                 with_commas(count), need, target_.name);
  }

  const Target& target_;
  std::map<std::tuple<std::string, Level, std::string>, std::uint64_t> rows_;
  std::map<std::string_view, std::set<std::string>> stops_;  // the mnemonics for each cause
  std::map<std::string, std::uint64_t> refused_kernels_;
};

const Target& target_for(const isa::Bytes& image) {
  const std::vector<std::string> ids = isa::target_ids_in(image.span);
  if (const Target* best = isa::best_target_for(ids)) return *best;
  throw std::invalid_argument(isa::why_no_code(image.span, "a supported target") +
                              (ids.empty() ? "" : "; " + unknown_target_advice(ids.back())));
}

Table table_of(const isa::Bytes& image, const Target& target) {
  const std::vector<isa::Bytes> objects = isa::code_objects_for(image, target);
  if (objects.empty()) throw std::invalid_argument(isa::why_no_code(image.span, target.name));
  Table table(target);
  for (const isa::Bytes& object : objects) {
    const isa::CodeObject code(object);
    const std::uint32_t wave_size = isa::wave_size_of(code, target);
    isa::for_each_instruction(code, target, [&](const auto& mnemonic, const auto& instruction) {
      table.add(mnemonic, instruction, wave_size);
    });
    for (const isa::KernelInfo& kernel : code.kernels()) table.add_kernel(kernel);
  }
  return table;
}

}  // namespace

bool print_isa_table(const IsaRequest& request) {
  const Target& named = request.arch ? target_named(*request.arch) : isa::default_target();
  if (!request.file) {
    Table table(named);
    for (const auto& [mnemonic, sample] : wave::repertoire_of(named))
      table.add(mnemonic, sample, named.wave_size);
    table.print(false);
    return true;
  }
  const isa::Bytes image = isa::map_file(*request.file);
  try {
    const Table table = table_of(image, request.arch ? named : target_for(image));
    table.print(true);
    return table.is_supported();
  } catch (const std::invalid_argument& error) {
    throw std::invalid_argument(fmt::format("{}: {}", *request.file, error.what()));
  }
}

}  // namespace wavecheck::cli
