// Sixteen look-ups in a table of sixteen entries of 4, 6 or 8 bits.
#include "model/wave/alu/rows.hpp"
#include "model/wave/alu/wide_function.hpp"
#include "model/wave/lowering/instruction_set.hpp"

namespace wavecheck::wave {
namespace {

constexpr u32 kEntries = 16;

enum InputIndex : std::size_t { high_table, low_table, indices };

class Lookup final : public WideFunction {
 public:
  explicit Lookup(u32 bits) : bits_(bits) {}

  [[nodiscard]] u32 rows() const { return bits_ * kEntries / 32; }
  [[nodiscard]] u32 high_rows() const { return rows() / 2; }
  [[nodiscard]] u32 low_rows() const { return rows() - high_rows(); }

  void compute(const Inputs& values, u32* result, u32 lanes) const override {
    for (u32 lane = 0; lane < lanes; ++lane)
      look_up(table(values, lane), read(values[indices], 2, lane), 0, result + lane);
  }

  void spread_undefined(const Inputs& values, const Inputs& shadows, u32* result,
                        u32 lanes) const override {
    for (u32 lane = 0; lane < lanes; ++lane)
      look_up(table(shadows, lane), read(values[indices], 2, lane), read(shadows[indices], 2, lane),
              result + lane);
  }

 private:
  using Table = __uint128_t;

  static u64 read(const u32* rows, u32 count, u32 lane) {
    return rows[lane] | (count == 2 ? u64{rows[kMaxLanes + lane]} << 32 : 0);
  }

  [[nodiscard]] Table table(const Inputs& in, u32 lane) const {
    return Table{read(in[high_table], high_rows(), lane)} << 32 * low_rows() |
           read(in[low_table], low_rows(), lane);
  }

  // An index with an undefined bit gives all ones.
  void look_up(Table table, u64 chosen, u64 undefined, u32* result) const {
    const u32 mask = (1U << bits_) - 1;
    Table entries = 0;
    for (u32 i = 0; i < kEntries; ++i) {
      const auto entry = static_cast<u32>(table >> (chosen >> 4 * i & 15) * bits_) & mask;
      entries |= Table{(undefined >> 4 * i & 15) != 0 ? mask : entry} << i * bits_;
    }
    for (u32 row = 0; row < rows(); ++row)
      result[row * kMaxLanes] = static_cast<u32>(entries >> 32 * row);
  }

  u32 bits_;
};

void lower_lookup(Lowering& lowering, u32 bits) {
  lowering.effects().vector_kind = VectorKind::lookup;
  const auto lookup = std::make_shared<Lookup>(bits);
  const auto source = [&](InputIndex index, u32 rows) {
    return RowRange{
        operand_rows(lowering, lowering.operand(index + 1), rows == 2 ? Type::u64 : Type::u32),
        rows};
  };
  compute_wide(lowering, lookup,
               {{lowering.write_rows(lowering.operand(0), lookup->rows()), lookup->rows()},
                {source(high_table, lookup->high_rows()), source(low_table, lookup->low_rows()),
                 source(indices, 2)}});
}

}  // namespace

void add_vector_lookup(InstructionSet& set) {
  for (const u32 bits : {4U, 6U, 8U})
    set.add("v_perm_pk16_b" + std::to_string(bits) + "_u4",
            [bits](Lowering& lowering) { lower_lookup(lowering, bits); });
}

}  // namespace wavecheck::wave
