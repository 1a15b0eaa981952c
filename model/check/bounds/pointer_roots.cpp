#include "model/check/bounds/pointer_roots.hpp"

#include <algorithm>
#include <array>
#include <bitset>
#include <map>
#include <set>
#include <unordered_set>
#include <utility>

#include "model/check/common/register_use.hpp"
#include "model/wave/interface/launch.hpp"

namespace wavecheck::check {
namespace {

using wave::Operation;
using wave::RegisterRange;
using File = isa::Operand::Kind;

constexpr RegisterRange kExec{File::scalar, isa::scalar::kExec, 2};
constexpr RegisterRange kM0{File::scalar, isa::scalar::kM0, 1};
constexpr RegisterRange kScc{File::scalar, isa::scalar::kScc, 1};
constexpr std::size_t kMostRegisterStates = 1 << 21;  // bounds the memory of one analysis

// What a register may hold: the bits below, and one for each root. A plain number has none.
using Sources = std::bitset<128>;
constexpr std::size_t kUnknown = 0, kLoadedIndex = 1, kArgumentPointer = 2, kFirstRoot = 3;

Sources only(std::size_t bit) { return Sources().set(bit); }

struct State {
  struct Register {
    Sources active;
    Sources hidden;  // what lanes that were off at the last write may still hold
  };

  std::vector<Register> registers;
  bool exec_has_changed = false;

  void forget_all() {
    std::ranges::fill(registers, Register{only(kUnknown), {}});
    exec_has_changed = true;
  }

  // Returns whether that changed it.
  bool join(const State& other) {
    bool changed = other.exec_has_changed && !exec_has_changed;
    exec_has_changed |= other.exec_has_changed;
    for (std::size_t i = 0; i < registers.size(); ++i) {
      Register& own = registers[i];
      const Register& more = other.registers[i];
      changed |= ((more.active & ~own.active) | (more.hidden & ~own.hidden)).any();
      own.active |= more.active;
      own.hidden |= more.hidden;
    }
    return changed;
  }
};

class Analysis {
 public:
  explicit Analysis(std::span<const Operation* const> operations)
      : operations_(operations.begin(), operations.end()) {
    std::array<u32, 2> counts{};
    for (const Operation* operation : operations) {
      for (const auto* ranges : {&operation->reads, &operation->writes})
        for (const RegisterRange range : *ranges)
          if (range.file != File::scalar) {
            u32& count = counts[range.file == File::agpr ? 1 : 0];
            count = std::max<u32>(count, range.first + range.count);
          }
      if (operation->target != nullptr) joins_.insert(operation->target);
      if (operation->next != nullptr && !reached_.insert(operation->next).second)
        joins_.insert(operation->next);
    }
    first_agpr_ = isa::scalar::kCount + counts[0];
    register_count_ = first_agpr_ + counts[1];
  }

  std::unordered_map<const Operation*, Roots> run(u64 entry, const isa::KernelDescriptor& kernel) {
    if (joins_.size() * register_count_ > kMostRegisterStates) return {};
    State unknown{std::vector<State::Register>(register_count_)};
    unknown.forget_all();
    // Code that nothing here leads to is entered by a launch, a call or a computed jump. So may a
    // loop at the very start of a function be.
    const Operation* first = *std::ranges::min_element(operations_, {}, &Operation::address);
    for (const Operation* operation : operations_) {
      if (operation->address == entry)
        flow_to(operation, state_at_launch(kernel));
      else if (operation == first || (!reached_.contains(operation) && !joins_.contains(operation)))
        flow_to(operation, unknown);
    }
    while (!open_.empty()) walk_from(open_.extract(open_.begin()).value().second);

    std::unordered_map<const Operation*, Roots> result;
    for (const auto& [operation, sources] : addresses_) {
      if (sources[kUnknown] || sources[kArgumentPointer]) continue;
      Roots& roots = result[operation];
      roots.has_loaded_index = sources[kLoadedIndex];
      for (const auto& [root, bit] : bits_)
        if (sources[bit]) roots.all.push_back(root);
    }
    return result;
  }

 private:
  Sources source_of(const Root& root) {
    if (!bits_.contains(root) && kFirstRoot + bits_.size() == Sources().size())
      return only(kUnknown);
    return only(bits_.try_emplace(root, kFirstRoot + bits_.size()).first->second);
  }

  Sources argument_at(u64 offset) { return source_of({Root::Kind::argument, offset / 8 * 8}); }

  State state_at_launch(const isa::KernelDescriptor& kernel) {
    State state{std::vector<State::Register>(register_count_)};
    const u32 pointer = (kernel.private_segment_buffer ? 4U : 0U) +
                        (kernel.dispatch_pointer ? 2U : 0U) + (kernel.queue_pointer ? 2U : 0U);
    if (kernel.kernarg_pointer)
      state.registers[pointer].active = state.registers[pointer + 1].active =
          only(kArgumentPointer);
    // Preloaded arguments are the last of the user SGPRs.
    const u32 preloaded = std::min(kernel.preload_dwords, kernel.user_sgprs);
    for (u32 i = 0; i < preloaded; ++i)
      state.registers.at(kernel.user_sgprs - preloaded + i).active =
          argument_at(4 * u64{kernel.preload_offset + i});
    return state;
  }

  void flow_to(const Operation* operation, const State& state) {
    if (!operations_.contains(operation)) return;
    const auto [known, is_new] = before_.try_emplace(operation, state);
    if (is_new || known->second.join(state)) open_.emplace(operation->address, operation);
  }

  void walk_from(const Operation* operation) {
    for (State state = before_.at(operation);; operation = operation->next) {
      step(*operation, state);
      flow_to(operation->target, state);
      if (joins_.contains(operation->next) || !operations_.contains(operation->next))
        return flow_to(operation->next, state);
    }
  }

  [[nodiscard]] std::span<State::Register> registers_of(State& state, RegisterRange range) const {
    const std::size_t first = range.first + (range.file == File::scalar ? 0
                                             : range.file == File::vgpr ? isa::scalar::kCount
                                                                        : first_agpr_);
    if (range.file == File::scalar && first + range.count > isa::scalar::kCount) return {};
    return std::span(state.registers).subspan(first, range.count);
  }

  // Conditions and carries choose among values, and hold no pointer themselves.
  Sources sources_in(const Operation& operation, std::span<const RegisterRange> ranges,
                     State& state) const {
    const wave::Effects& effects = operation.effects;
    Sources sources;
    for (const RegisterRange range : ranges) {
      if (range == kScc || range == effects.lane_mask || overlap(range, kExec) ||
          (effects.unit == wave::Unit::vector &&
           std::ranges::count(effects.selects, range, &wave::Select::mask) != 0))
        continue;
      for (const State::Register& held : registers_of(state, range))
        sources |= effects.ignores_exec() ? held.active | held.hidden : held.active;
    }
    return sources;
  }

  void step(const Operation& operation, State& state) {
    const wave::Effects& effects = operation.effects;
    if (effects.memory.is_access()) {
      const Sources address = sources_in(operation, operation.address_inputs(), state);
      addresses_[&operation] |= address;
      return load(operation, address, state);
    }
    // M0 may index the registers.
    if (effects.control == wave::Control::call || overlap(operation.writes, kM0))
      return state.forget_all();
    Sources result = sources_in(operation, operation.reads, state);
    if (effects.reads_pc) result = constant_after(operation);
    if (result[kArgumentPointer] || overlap(operation.reads, kM0)) result = only(kUnknown);
    for (const RegisterRange range : operation.writes) write(operation, range, result, state);
    if (overlap(operation.writes, kExec)) {
      state.exec_has_changed = true;
      for (State::Register& held : state.registers) held.active |= held.hidden;
    }
  }

  // One of the next instructions adds a literal to the low word of the program counter.
  Sources constant_after(const Operation& get_pc) {
    constexpr int kMostBetween = 3;
    if (get_pc.writes.empty()) return only(kUnknown);
    const RegisterRange low{File::scalar, get_pc.writes[0].first, 1};
    const Operation* add = get_pc.next;
    for (int i = 0; i < kMostBetween && add != nullptr && !overlap(add->reads, low); ++i)
      add = add->next;
    if (add == nullptr || !overlap(add->reads, low) || add->instruction.operands.size() != 3 ||
        add->instruction.operands[2].kind != File::integer)
      return only(kUnknown);
    const auto distance = static_cast<i32>(add->instruction.operands[2].integer);
    const u64 address = get_pc.address + get_pc.instruction.size + static_cast<u64>(i64{distance});
    return source_of({Root::Kind::constant, address, get_pc.address});
  }

  void load(const Operation& operation, const Sources& address, State& state) {
    const wave::MemoryEffect& memory = operation.effects.memory;
    const bool reads_arguments = memory.addressing == wave::Addressing::scalar &&
                                 address == only(kArgumentPointer) && operation.reads.size() == 1;
    // A pointer needs two dwords, but may be spilled to scratch one at a time.
    const bool may_be_spill = memory.addressing == wave::Addressing::scratch ||
                              memory.addressing == wave::Addressing::buffer;
    for (const RegisterRange range : operation.writes) {
      if (!reads_arguments) {
        const bool is_number = range.count == 1 && operation.writes.size() == 1 && !may_be_spill;
        write(operation, range, only(is_number ? kLoadedIndex : kUnknown), state);
        continue;
      }
      u64 offset = static_cast<u32>(memory.offset);
      for (State::Register& held : registers_of(state, range))
        held.active = argument_at(std::exchange(offset, offset + 4));
    }
  }

  void write(const Operation& operation, RegisterRange range, const Sources& sources,
             State& state) const {
    const bool is_vector = range.file != File::scalar;
    const bool is_partial = range.halves != wave::Halves::both || operation.effects.moves_result ||
                            operation.effects.crossing != wave::LaneCrossing::none;
    for (State::Register& held : registers_of(state, range)) {
      if (is_vector && state.exec_has_changed) held.hidden |= held.active;
      held.active = is_vector && is_partial ? held.active | sources : sources;
    }
  }

  std::unordered_set<const Operation*> operations_;
  std::unordered_set<const Operation*> reached_;  // by falling through
  std::unordered_set<const Operation*> joins_;    // where paths may meet, so states are kept
  std::size_t first_agpr_ = 0, register_count_ = 0;
  std::map<Root, std::size_t> bits_;
  std::unordered_map<const Operation*, State> before_;
  std::set<std::pair<u64, const Operation*>> open_;  // by address, so that paths mostly join first
  std::unordered_map<const Operation*, Sources> addresses_;
};

}  // namespace

const Roots* PointerRoots::of(const Operation& access, const wave::PreparedLaunch& launch) {
  std::call_once(analysed_, [&] {
    roots_ = Analysis(operations_).run(first_instruction_of(target_, launch), launch.descriptor);
  });
  const auto found = roots_.find(&access);
  return found != roots_.end() ? &found->second : nullptr;
}

}  // namespace wavecheck::check
