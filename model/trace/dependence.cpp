#include "model/trace/dependence.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <numeric>

#include "model/layout/matrix/matrix.hpp"
#include "model/wave/alu/rows.hpp"
#include "model/wave/instructions/chapters.hpp"
#include "model/wave/state/chain.hpp"
#include "model/wave/state/shadow.hpp"
#include "model/wave/state/wave_values.hpp"
#include "model/wave/state/worker_state.hpp"

namespace wavecheck::trace {
namespace {

using number::Format;
using wave::LaneMask;
using wave::Type;

constexpr u32 kWhole = ~0U;

const Format* format_of(Type type) {
  switch (type) {
    case Type::f16:
    case Type::f16_pair: return &number::kFp16;
    case Type::bf16:
    case Type::bf16_pair: return &number::kBf16;
    case Type::f32: return &number::kFp32;
    case Type::f64: return &number::kFp64;
    default: return nullptr;
  }
}

bool is_exec(Register each) { return each.is_scalar() && each.index / 2 == isa::scalar::kExec / 2; }

// Its steps need a running launch, so all that it reads counts as a source.
bool needs_launch(const wave::Effects& effects) {
  return effects.control != wave::Control::none || effects.barrier != wave::BarrierUse::none ||
         effects.hardware_register.kind != wave::Effects::HardwareRegisterUse::Kind::none ||
         (effects.memory.role != wave::MemoryEffect::Role::none &&
          effects.crossing == wave::LaneCrossing::none);
}

std::array<wave::RegisterRange, 3> matrices_of(const wave::Operation& product) {
  return {product.effects.factors[0], product.effects.factors[1], product.effects.accumulator};
}

// It has no modifiers, and reads nothing but matrices that lie apart.
bool is_plain_product(const wave::Operation& product) {
  return product.instruction.modifiers.empty() &&
         std::ranges::all_of(registers_in(product.reads), [&](Register each) {
           const auto holds_it = [&](wave::RegisterRange matrix) { return each.is_in(matrix); };
           return is_exec(each) || std::ranges::count_if(matrices_of(product), holds_it) == 1;
         });
}

Piece moved(Piece piece, wave::RegisterRange from, wave::RegisterRange to) {
  piece.first = Register{to.file, to.first}.plus(u32{piece.first.index} - from.first);
  return piece;
}

}  // namespace

// An instruction, lowered with the tracking of undefined bits.
struct Dependence::Form {
  wave::Lowered lowered;
  std::vector<Register> inputs;  // its results too, since it may leave some of their bits alone
  std::vector<Register> results;
  const Format* yields = nullptr;
  std::vector<const Format*> takes;
  const layout::MatrixInstruction* matrix = nullptr;
  std::map<Piece, std::vector<Piece>> known;  // for a product, whose sources ignore its values
};

// A wave outside any launch, on which one instruction is run again and again.
class Dependence::Bench {
 public:
  explicit Bench(const saved::Replay& replay) {
    launch_.descriptor = replay.kernel().descriptor;
    worker_.memory = &replay.memory();
    worker_.launch = &launch_;
    worker_.level = wave::best_cpu_level();
    worker_.needs = {.definedness = true};
    wave_.lane_count = launch_.descriptor.wave_size();
    wave_.all_lanes = ~LaneMask{0} >> (wave::kMaxLanes - wave_.lane_count);
    wave_.worker = &worker_;
    wave_.merge = wave::merger_for(worker_.level);
    wave_.shadow = &shadow_;
    std::iota(wave_.row(wave::kLaneRow), wave_.row(wave::kLaneRow) + wave::kMaxLanes, 0);
    shadow_.reset();
    shadow_.define(0, wave::kRows, ~LaneMask{0});
  }

  std::vector<Piece> search(const Recording& recording, Time time, const Form& form, Piece result) {
    recording_ = &recording;
    time_ = time;
    form_ = &form;
    result_ = result;
    found_.clear();
    for (const Register input : form.inputs) load(input);
    if (!matters({}, 0, 0)) search_registers(form.inputs);
    return found_;
  }

 private:
  void load(Register input) {
    const std::span writes = recording_->writes(recording_->event(time_).wave, input, time_);
    const auto value = [&](u32 lane) {
      return writes.empty() ? 0 : recording_->value(input, writes.back(), lane);
    };
    if (input.is_scalar()) {
      wave_.slots[input.index] = value(0);
      return;
    }
    u32* row = wave_.row(wave::row_of(input.file, input.index));
    for (u32 lane = 0; lane < wave_.lane_count; ++lane) row[lane] = value(lane);
  }

  // Whether the result turns undefined if these bits are.
  bool matters(std::span<const Register> inputs, LaneMask lanes, u32 bits) {
    const wave::Taint taint{bits, memory::kComputed | memory::kUnwrittenRegister};
    for (const Register each : form_->results)
      if (each.is_scalar() || form_->matrix == nullptr) load(each);
    wave_.set_mask(wave::kExec, recording_->event(time_).exec);
    shadow_.slots.fill(0);
    shadow_.define(0, wave::kVgprRows, ~LaneMask{0});
    for (const Register each : form_->inputs)
      if (!each.is_scalar()) shadow_.define(wave::row_of(each.file, each.index), 1, ~LaneMask{0});
    for (const Register each : inputs) {
      if (each.is_scalar())
        shadow_.set_scalar(each.index, taint);
      else
        shadow_.set(wave::row_of(each.file, each.index), lanes, taint);
    }
    wave::run_steps(wave_, form_->lowered.steps.data());
    const u64 high = result_.bits >> 32 != 0 ? undefined_in(result_.first.plus(1)) : 0;
    return ((undefined_in(result_.first) | high << 32) & result_.bits) != 0;
  }

  [[nodiscard]] u32 undefined_in(Register each) const {
    return each.is_scalar() ? shadow_.slots[each.index]
                            : shadow_.bits(wave::row_of(each.file, each.index), result_.lane);
  }

  void search_registers(std::span<const Register> inputs) {
    const bool stays_in_lane = !result_.first.is_scalar() && form_->matrix == nullptr &&
                               form_->lowered.effects.crossing == wave::LaneCrossing::none;
    const LaneMask lanes = stays_in_lane ? wave::lane_bit(result_.lane) : wave_.all_lanes;
    if (inputs.empty() || !matters(inputs, lanes, kWhole)) return;
    if (inputs.size() == 1) return search_lanes(inputs[0], inputs[0].is_scalar() ? 1 : lanes);
    const std::size_t before = found_.size();
    search_registers(inputs.first(inputs.size() / 2));
    search_registers(inputs.subspan(inputs.size() / 2));
    if (found_.size() == before) add_together(inputs);
  }

  // They matter only together, as both operands of 0 & 0 do.
  void add_together(std::span<const Register> inputs) {
    const auto bits = static_cast<u32>(result_.bits | result_.bits >> 32);
    for (const Register input : inputs) {
      std::vector<Register> others(inputs.begin(), inputs.end());
      std::erase(others, input);
      if (matters(others, wave_.all_lanes, kWhole)) continue;
      const u32 lane = result_.first.is_scalar()
                           ? wave::first_lane(result_.bits) + 32 * (result_.first.index % 2U)
                           : result_.lane;
      found_.push_back({input, input.is_scalar() ? 0 : lane % wave_.lane_count,
                        input.is_scalar() && result_.first.is_scalar() ? bits : kWhole});
    }
  }

  // Some of these lanes, which are neighbours, are known to matter.
  void search_lanes(Register input, LaneMask lanes) {
    if (std::has_single_bit(lanes)) {
      const u32 lane = wave::first_lane(lanes);
      return found_.push_back({input, lane, bits_that_matter(input, lane)});
    }
    const LaneMask upper = lanes & lanes << std::popcount(lanes) / 2;
    const bool lower_matters = matters({&input, 1}, lanes & ~upper, kWhole);
    if (lower_matters) search_lanes(input, lanes & ~upper);
    if (!lower_matters || matters({&input, 1}, upper, kWhole)) search_lanes(input, upper);
  }

  u32 bits_that_matter(Register input, u32 lane) {
    if (form_->matrix != nullptr) return kWhole;
    const auto matter = [&](u32 bits) { return matters({&input, 1}, wave::lane_bit(lane), bits); };
    // Of a lane mask, one bit.
    const u32 bit = result_.first.is_scalar() ? static_cast<u32>(result_.bits | result_.bits >> 32)
                                              : 1U << result_.lane % 32;
    if (input.is_scalar() && std::has_single_bit(bit) && !matter(~bit)) return bit;
    u32 bits = 0;
    for (u32 byte = 0xff; byte != 0; byte <<= 8) bits |= matter(byte) ? byte : 0;
    return bits != 0 ? bits : kWhole;
  }

  wave::PreparedLaunch launch_;
  wave::WorkerState worker_;
  wave::Wave wave_{};
  wave::Shadow shadow_;

  const Recording* recording_ = nullptr;
  Time time_ = 0;
  const Form* form_ = nullptr;
  Piece result_;
  std::vector<Piece> found_;
};

Dependence::Dependence(const saved::Replay& replay, const Recording& recording)
    : replay_(replay), recording_(recording), bench_(std::make_unique<Bench>(replay)) {}

Dependence::~Dependence() = default;

Dependence::Form& Dependence::form_of(const wave::Operation& operation) {
  std::unique_ptr<Form>& form = forms_[&operation];
  if (form) return *form;
  form = std::make_unique<Form>();
  const Target& target = replay_.device().target();
  const runtime::Kernel& kernel = replay_.kernel();
  wave::Variant variant{kernel.descriptor.wave_size(),
                        wave::kDefaultMode,
                        {.definedness = true},
                        wave::best_cpu_level(),
                        kernel.register_ecc};
  form->lowered = wave::instruction_set().lower(target, variant, operation);
  if (indexes_registers(operation) && form->lowered.reads != operation.reads) {
    variant.mode.bits |= wave::Mode::kIndexing;
    form->lowered = wave::instruction_set().lower(target, variant, operation);
  }
  form->lowered.steps.push_back(wave::kLastStep);

  std::vector<wave::RegisterRange> results = operation.writes;
  if (indexes_registers(operation))
    results.push_back(operation.effects.unit == wave::Unit::scalar
                          ? wave::RegisterRange{RegisterFile::scalar, 0, isa::scalar::kVcc}
                          : wave::RegisterRange{RegisterFile::vgpr, 0, 256});
  form->results = registers_in(results);
  results.insert(results.end(), operation.reads.begin(), operation.reads.end());
  form->inputs = registers_in(results);
  std::erase_if(form->inputs, is_exec);

  for (const wave::Role& role : form->lowered.roles) {
    if (const Format* format = format_of(role.result)) form->yields = format;
    for (const Type type : role.sources)
      if (const Format* format = format_of(type)) form->takes.push_back(format);
  }
  if (operation.effects.unit == wave::Unit::matrix)
    form->matrix = layout::find_matrix_instruction(target, operation.instruction.mnemonic);
  return *form;
}

std::vector<Piece> Dependence::sources_of(Time time, const Piece& result) {
  const wave::Operation& operation = *recording_.event(time).operation;
  if (needs_launch(operation.effects)) {
    std::vector<Piece> all;
    for (const Register each : registers_in(operation.reads))
      if (!is_exec(each)) all.push_back({each, each.is_scalar() ? 0 : result.lane, kWhole});
    return all;
  }
  Form& form = form_of(operation);
  if (const auto known = form.known.find(result); known != form.known.end()) return known->second;

  if (form.matrix != nullptr && is_plain_product(operation)) {
    const auto kind = std::pair(form.matrix, operation.effects.accumulator.count);
    const Time first = first_products_.try_emplace(kind, time).first->second;
    if (recording_.event(first).operation != &operation)
      return sources_as_at(first, operation, result);
  }

  std::vector<Piece> sources;
  const bool takes_doubles = std::ranges::count(form.takes, &number::kFp64) != 0 ||
                             (form.matrix != nullptr && form.matrix->a == number::kFp64);
  for (const Piece& piece : bench_->search(recording_, time, form, result)) {
    const auto low = std::ranges::find(
        sources,
        Piece{{piece.first.file, static_cast<u16>(piece.first.index - 1)}, piece.lane, kWhole});
    if (takes_doubles && low != sources.end())
      low->bits |= piece.bits << 32;
    else
      sources.push_back(piece);
  }
  if (form.matrix != nullptr) form.known[result] = sources;
  return sources;
}

std::vector<Piece> Dependence::sources_as_at(Time time, const wave::Operation& product,
                                             const Piece& result) {
  const wave::Operation& other = *recording_.event(time).operation;
  const std::array from = matrices_of(other), to = matrices_of(product);
  std::vector<Piece> sources = sources_of(time, moved(result, product.writes[0], other.writes[0]));
  for (Piece& source : sources)
    for (std::size_t i = 0; i < from.size(); ++i)
      if (source.first.is_in(from[i])) {
        source = moved(source, from[i], to[i]);
        break;
      }
  return sources;
}

const Format* Dependence::result_format(const wave::Operation& operation) {
  if (needs_launch(operation.effects)) return nullptr;
  const Form& form = form_of(operation);
  if (form.matrix != nullptr) return &form.matrix->d;
  return form.yields;
}

const Format* Dependence::source_format(const wave::Operation& operation, const Piece& source) {
  if (needs_launch(operation.effects)) return nullptr;
  const Form& form = form_of(operation);
  if (const layout::MatrixInstruction* matrix = form.matrix) {
    if (source.first.is_in(operation.effects.accumulator)) return &matrix->c;
    if (matrix->selects_formats) return nullptr;
    if (source.first.is_in(operation.effects.factors[0])) return &matrix->a;
    return source.first.is_in(operation.effects.factors[1]) ? &matrix->b : nullptr;
  }
  const int bits = std::popcount(source.bits);
  const auto fitting = std::ranges::find(form.takes, bits, &Format::bits);
  if (fitting != form.takes.end()) return *fitting;
  return !form.takes.empty() && form.takes[0]->bits < bits ? form.takes[0] : nullptr;
}

}  // namespace wavecheck::trace
