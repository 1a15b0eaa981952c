#include "properties/matrix/execution.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "model/number/rounding.hpp"

namespace wavecheck::test {
namespace {

// Row r of the rig's buffer is the register v(64 + r). D replaces C.
constexpr int kFirstRegister = 64, kRows = 64;

int first_row(Operand operand) {
  return std::array{0, 8, 32, 32, 24}.at(static_cast<std::size_t>(operand));
}

u32& word_of(std::span<u32> rows, Operand operand, const Placement& at, int bit) {
  const int row = first_row(operand) + at.reg + (at.bit_offset + bit) / 32;
  return rows[static_cast<u32>(row) * wave::kMaxLanes + static_cast<u32>(at.lane)];
}

// Runs `line` for the rows from `first` on, with the offset of the lane's word in v42.
std::string for_each_row(int first, const char* line) {
  std::string code = fmt::format("v_lshl_add_u32 v42, v40, 2, s{}\n", first == 0 ? 0 : 1);
  for (int row = first; row < kRows; ++row)
    code +=
        fmt::format(fmt::runtime(line), kFirstRegister + row) + "\n v_xad_u32 v42, v42, 0, s2\n";
  return code;
}

}  // namespace

Placements placements_of(const layout::MatrixInstruction& instruction) {
  Placements placements;
  for (const Operand operand :
       {Operand::a, Operand::b, instruction.sparse ? Operand::index : Operand::c, Operand::d})
    placements[operand] = layout::fragment(instruction, operand).placements();
  return placements;
}

Execution::Execution(const Target& target, layout::MatrixInstruction instruction,
                     Placements placements)
    : rig(target, static_cast<u32>(instruction.wave_size)),
      target_(target),
      instruction_(std::move(instruction)),
      placements_(std::move(placements)) {
  placements_.try_emplace(Operand::c, instruction_.c == instruction_.d
                                          ? placements_.at(Operand::d)
                                          : fragment(instruction_, Operand::c).placements());
  std::ranges::generate(rig.buffer(), std::minstd_rand(1));
  rig.in.s = {0, static_cast<u32>(first_row(Operand::d)) * wave::kMaxLanes * 4,
              wave::kMaxLanes * 4};
}

void Execution::fill(Operand operand, const std::function<u64(const Placement&)>& code_at) {
  const int bits = fragment(instruction_, operand).format.bits;
  for (const Placement& at : placements_.at(operand)) {
    const u64 code = code_at(at);
    for (int bit = 0; bit < bits; bit += 32) {
      const u32 mask = ~0U >> (32 - std::min(bits, 32)) << at.bit_offset;
      u32& word = word_of(rig.buffer(), operand, at, bit);
      word = (word & ~mask) | (static_cast<u32>(code >> bit) << at.bit_offset & mask);
    }
  }
}

void Execution::run(const std::string& modifiers) {
  // gfx908 accumulates only in AGPRs.
  const bool in_agprs = target_.generation == Generation::cdna1;
  const auto registers = [&](Operand operand, Operand sized_as) {
    const int first = kFirstRegister + first_row(operand);
    const bool accumulates = operand == Operand::c || operand == Operand::d;
    return fmt::format("{}[{}:{}]", in_agprs && accumulates ? 'a' : 'v', first,
                       first + fragment(instruction_, sized_as).registers() - 1);
  };
  const Operand third = instruction_.sparse ? Operand::index : Operand::c;
  std::string line =
      fmt::format("{} {}, {}, {}, {}", instruction_.mnemonic,
                  registers(Operand::d, instruction_.sparse ? Operand::c : Operand::d),
                  registers(Operand::a, Operand::a), registers(Operand::b, Operand::b),
                  registers(third, third));
  if (instruction_.index_key != 0)
    line += fmt::format(" {}:{}", instruction_.cores.is_mfma() ? "abid" : "index_key",
                        instruction_.index_key);

  const int accumulators = first_row(Operand::d);
  rig.run(for_each_row(0, "global_load_dword v{}, v42, s[42:43]") +
          (in_agprs ? for_each_row(accumulators, "v_accvgpr_write_b32 a{0}, v{0}") : "") + line +
          " " + modifiers + "\n" +
          (in_agprs ? for_each_row(accumulators, "v_accvgpr_read_b32 v{0}, a{0}") : "") +
          for_each_row(accumulators, "global_store_dword v42, v{}, s[42:43]"));
}

std::vector<u64> Execution::results() {
  const int bits = instruction_.d.bits;
  std::vector<u64> codes;
  for (const Placement& at : placements_.at(Operand::d)) {
    const u64 pair = word_of(rig.buffer(), Operand::d, at, 0) |
                     u64{word_of(rig.buffer(), Operand::d, at, bits - 1)} << 32;
    codes.push_back(pair >> at.bit_offset & ~u64{0} >> (64 - bits));
  }
  return codes;
}

int Execution::wrong_elements(std::mt19937_64& random, const std::string& modifiers) {
  const layout::MatrixInstruction& op = instruction_;
  const int side = std::max({op.m, op.n, op.k});
  const auto place = [side](int block, int row, int column) {
    const int index = (block * side + row) * side + column;
    return static_cast<std::size_t>(index);
  };
  // All copies of an element get the same value.
  const auto filled = [&](Operand operand, u64 limit) {
    const number::Format format = fragment(op, operand).format;
    std::vector<int> values(place(op.blocks, 0, 0));
    for (int& value : values) value = static_cast<int>(random() % limit);
    fill(operand, [&](const Placement& at) {
      return number::encode(format, values[place(at.block, at.row, at.column)]);
    });
    return values;
  };
  const bool is_long = op.products() > 16 && op.d.bits == 16;  // its sums must fit in 8 bits
  const std::vector<int> a = filled(Operand::a, is_long ? 2 : 4), b = filled(Operand::b, 4);
  const std::vector<int> c = filled(Operand::c, 64);
  const std::vector<int> index = op.sparse ? filled(Operand::index, 4) : std::vector<int>{};
  run(modifiers);

  int wrong = 0;
  const std::vector<u64> d = results();
  for (std::size_t element = 0; const Placement& at : placements_.at(Operand::d)) {
    int sum = c[place(at.block, at.row, at.column)];
    for (int j = 0; j < op.products(); ++j) {
      const int k = op.sparse ? 4 * (j / 2) + index[place(0, at.row, j)] : j;
      sum += a[place(at.block, at.row, j)] * b[place(at.block, k, at.column)];
    }
    wrong += number::decode(op.d, d[element++]) != sum ? 1 : 0;
  }
  return wrong;
}

}  // namespace wavecheck::test
