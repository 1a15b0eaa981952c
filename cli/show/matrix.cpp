#include <algorithm>
#include <iterator>

#include "cli/show/arguments.hpp"
#include "cli/show/report.hpp"
#include "cli/show/tile_views.hpp"
#include "model/layout/tile/encoding_text.hpp"

namespace wavecheck::cli::show {
namespace {

using namespace layout;

std::string name_of(Operand operand) {
  return operand == Operand::index ? "index" : std::string{"ABCD"[static_cast<int>(operand)]};
}

Table catalogue(const Target& target) {
  Table table{"instructions", {"mnemonic", "m", "n", "k", "blocks", "a", "b", "c", "d"}};
  std::vector all(matrix_instructions(target).begin(), matrix_instructions(target).end());
  std::ranges::copy(sparse_matrix_instructions(target), std::back_inserter(all));
  for (const MatrixInstruction& each : all) {
    const auto input = [&](const number::Format& format) {
      return std::string(each.selects_formats ? "f8f6f4" : format.name);
    };
    table.add({each.mnemonic, each.m, each.n, each.k, each.blocks, input(each.a), input(each.b),
               std::string(each.c.name), std::string(each.d.name)});
  }
  return table;
}

int small_integer(std::int64_t value, std::string_view what) {
  require_within(value, 0, 1 << 16, what);
  return static_cast<int>(value);
}

MatrixInstruction with_modifiers(MatrixInstruction instruction, const MatrixRequest& request) {
  if (!request.wave_size.empty())
    instruction = with_wave_size(
        instruction, small_integer(integer("--wave-size", request.wave_size), "--wave-size"));
  if (!request.index_key.empty())
    instruction = with_index_key(
        instruction, small_integer(integer("--index-key", request.index_key), "--index-key"));
  if (request.formats.empty()) return instruction;
  const std::vector<std::string_view> names = split(request.formats, ",");
  if (names.size() > 2) reject("--formats takes A[,B], not '{}'", request.formats);
  return with_formats(instruction, number::format_named(names.front()),
                      number::format_named(names.back()));
}

// (block,) row, column
Index shape_of(const Fragment& part) {
  Index lengths = part.distribution.lengths();
  if (part.operand == Operand::b) std::swap(lengths.back(), lengths[lengths.size() - 2]);
  return lengths;
}

std::vector<Placement> locate(const Fragment& part, Index element) {
  require_inside(element, shape_of(part));
  if (element.size() == 2) element.insert(element.begin(), 0);
  return part.locate(static_cast<int>(element[0]), static_cast<int>(element[1]),
                     static_cast<int>(element[2]));
}

void add_placements(Table& table, const Fragment& part, const MatrixRequest& request,
                    int wave_size) {
  std::vector<Placement> placements =
      request.element.empty() ? part.placements() : about(name_of(part.operand), [&] {
        return locate(part, integers("--element", request.element));
      });
  if (!request.lane.empty()) {
    const std::int64_t lane = integer("--lane", request.lane);
    require_within(lane, 0, wave_size - 1, "--lane");
    std::erase_if(placements, [&](const Placement& each) { return each.lane != lane; });
  }
  for (const Placement& at : placements)
    table.add({name_of(part.operand), at.block, at.row, at.column, at.lane, at.reg, at.bit_offset});
}

TextMap map_of(const Fragment& part) {
  const bool packed = part.slot_bits < 32;
  return {fmt::format("{}: lane:register{} of each element", name_of(part.operand),
                      packed ? ".bit" : ""),
          shape_of(part), [&part, packed](const Index& element) {
            const Placement at = locate(part, element).front();
            return fmt::format("{}:v{}{}", at.lane, at.reg,
                               packed ? fmt::format(".{}", at.bit_offset) : "");
          }};
}

void draw(const TargetInstruction& found, const std::vector<Fragment>& parts,
          const std::string& path) {
  Picture picture{fmt::format("{} on {}", found.instruction.mnemonic, found.target.name),
                  "Numbers are lanes."};
  if (found.instruction.blocks > 1) picture.subtitle += " Blocks are stacked.";
  for (const Fragment& part : parts) {
    const bool is_result = part.operand == Operand::c || part.operand == Operand::d;
    const std::string axes = is_result                    ? "m down, n across"
                             : part.operand == Operand::b ? "n down, k across"
                             : found.instruction.sparse   ? "m down, stored k across"
                                                          : "m down, k across";
    picture.panels.push_back(
        holders_panel(part.distribution, fmt::format("{}: {}", name_of(part.operand), axes)));
  }
  add_holders_legend(picture, parts.back().distribution);
  write_svg(picture, path);
}

}  // namespace

bool show(const MatrixRequest& request, const CommonOptions& common, const Output& output) {
  Report report(output);
  if (request.instruction.empty()) {
    report.fact("target", std::string(target_of(common).name));
    if (matrix_instructions(target_of(common)).empty())
      report.fact("note", std::string("it has no matrix instructions"));
    report.table(catalogue(target_of(common)));
    report.print();
    return true;
  }
  TargetInstruction found = instruction_named(request.instruction, common);
  const MatrixInstruction& instruction = found.instruction =
      with_modifiers(found.instruction, request);
  report.fact("target", std::string(found.target.name));
  report.fact("mnemonic", instruction.mnemonic);
  report.fact("wave_size", instruction.wave_size);
  if (instruction.sparse) {
    report.fact("product",
                std::string("D[m][n] += sum of A[m][j] * B[4 * (j / 2) + index[m][j]][n]"));
    report.fact("index_keys", instruction.index_keys());
  }

  std::vector<Fragment> parts;
  if (!request.operand.empty())
    parts.push_back(fragment(instruction, operand_named(request.operand)));
  for (const Operand operand : {Operand::a, Operand::index, Operand::b, Operand::c, Operand::d}) {
    const bool repeats_d = operand == Operand::c && instruction.c == instruction.d &&
                           (!output.json || instruction.sparse);
    const bool exists = operand != Operand::index || instruction.sparse;
    if (request.operand.empty() && exists && !repeats_d)
      parts.push_back(fragment(instruction, operand));
  }

  // Without --operand, an element is looked for in the operands that are large enough to have it.
  const auto lacks_element = [&](const Fragment& part) {
    return !is_inside(integers("--element", request.element), shape_of(part));
  };
  if (!request.element.empty() && !std::ranges::all_of(parts, lacks_element))
    std::erase_if(parts, lacks_element);

  Table operands{"operands", {"operand", "shape", "format", "registers", "copies", "encoding"}};
  Table placements{"placements",
                   {"operand", "block", "row", "column", "lane", "register", "bit_offset"}};
  const bool lists =
      !request.element.empty() || !request.lane.empty() || (output.json && output.svg.empty());
  for (const Fragment& part : parts) {
    if (!part.caveat.empty())
      report.fact("caveat_" + name_of(part.operand), std::string(part.caveat));
    operands.add({name_of(part.operand), shape_of(part), std::string(part.format.name),
                  part.registers(), part.distribution.copies(),
                  to_cpp(part.distribution.encoding())});
    if (lists)
      add_placements(placements, part, request, instruction.wave_size);
    else if (output.svg.empty())
      report.map(map_of(part));
  }
  report.table(std::move(operands));
  if (lists) report.table(std::move(placements));
  if (!output.svg.empty()) draw(found, parts, output.svg);
  report.print();
  return true;
}

}  // namespace wavecheck::cli::show
