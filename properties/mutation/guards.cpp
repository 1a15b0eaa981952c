#include "properties/mutation/guards.hpp"

#include <algorithm>
#include <bitset>
#include <map>
#include <string>
#include <vector>

#include "properties/mutation/mutant.hpp"

namespace wavecheck::mutation {
namespace {

using isa::Instruction;
using isa::Operand;
using Registers = std::bitset<512>;  // scalar ones, and from 256 on the VGPRs

const Registers kVgprs = ~Registers() << 256;
const Registers kVcc = Registers(3) << isa::scalar::kVcc;
const Registers kExec = Registers(3) << isa::scalar::kExec;
const Registers kSgprs = ~Registers() >> (512 - isa::scalar::kM0);  // with VCC

bool meet(const Registers& a, const Registers& b) { return (a & b).any(); }

bool has_any(const std::string& name, std::initializer_list<const char*> parts) {
  return std::ranges::any_of(
      parts, [&](const char* part) { return name.find(part) != std::string::npos; });
}

Registers registers_of(const Operand& operand) {
  if (!operand.is_vector() && operand.kind != Operand::Kind::scalar) return {};
  return Registers((1ULL << operand.count) - 1)
         << (operand.index + (operand.is_vector() ? 256 : 0));
}

// What an instruction's text says of it.
struct Facts {
  enum class Unit { scalar, scalar_memory, vector, transcendental, matrix, memory, lds };

  std::string name;
  Unit unit = Unit::scalar;
  Registers reads, writes, factors;
  std::map<std::string, int> limits;
  bool is_dual = false;

  explicit Facts(const Instruction& instruction)
      : name(instruction.mnemonic),
        limits(limits_of(instruction)),
        is_dual(!instruction.parts.empty()) {
    if (name.starts_with("v_")) unit = Unit::vector;
    if (has_any(name, {"v_exp", "v_log", "v_rcp", "v_rsq", "v_sqrt"})) unit = Unit::transcendental;
    if (name.starts_with("v_wmma")) unit = Unit::matrix;
    if (name.starts_with("global_")) unit = Unit::memory;
    if (name.starts_with("ds_")) unit = Unit::lds;
    if (name.starts_with("s_load")) unit = Unit::scalar_memory;
    if (!is_dual) add_operands(instruction);
    for (const Instruction& part : instruction.parts) add_operands(part);
    if (unit == Unit::matrix)
      factors = registers_of(instruction.operands[1]) | registers_of(instruction.operands[2]);
  }

  [[nodiscard]] bool is_vector() const { return unit >= Unit::vector && unit <= Unit::matrix; }
  [[nodiscard]] bool is_memory() const { return unit >= Unit::memory; }
  [[nodiscard]] bool is_access() const { return unit == Unit::memory && reads.any(); }
  [[nodiscard]] bool leaves_at_most(const std::string& counter, int count) const {
    const auto limit = limits.find(counter);
    return limit != limits.end() && limit->second <= count;
  }
  // The counter on which it completes.
  [[nodiscard]] std::string counter() const {
    return unit == Unit::lds                      ? "dscnt"
           : writes.any() || name == "global_inv" ? "loadcnt"
                                                  : "storecnt";
  }

 private:
  void add_operands(const Instruction& part) {
    const std::string& text = part.mnemonic;
    const bool has_none =
        has_any(text, {"s_cmp", "s_bitcmp", "v_cmpx", "_store", "s_setreg"}) ||
        (has_any(text, {"atomic", "ds_add"}) && !has_any(part.text, {"RETURN", "glc"}));
    const bool has_two =
        text.starts_with("v_") && has_any(text, {"_co_", "div_scale", "mad_u64", "mad_i64"});
    const std::size_t results = has_none ? 0 : has_two ? 2 : 1;
    for (std::size_t i = 0; i < part.operands.size(); ++i)
      (i < results ? writes : reads) |= registers_of(part.operands[i]);
    if (has_any(text, {"fmac", "s_addk", "s_mulk"})) reads |= registers_of(part.operands[0]);
    if (has_any(text, {"cmpx", "saveexec"})) writes |= kExec;
    if (has_any(text, {"div_fmas", "cbranch_vcc"}) ||
        (is_dual && has_any(text, {"cndmask"}) && part.operands.size() == 3))
      reads |= Registers(1) << isa::scalar::kVcc;
  }
};

using Unit = Facts::Unit;
using History = std::span<const Facts* const>;  // the latest first

bool follows_transcendental_on_gfx1100(const Facts& now, History history) {
  int vector = 0, transcendental = 0;
  for (const Facts* past : history) {
    if (vector > 5 || transcendental > 1 || past->is_memory() || past->leaves_at_most("va_vdst", 0))
      break;
    if (past->unit == Unit::transcendental && meet(past->writes, now.reads)) return true;
    vector += past->is_vector() ? 1 : 0;
    transcendental += past->unit == Unit::transcendental ? 1 : 0;
  }
  return false;
}

// `beside` vector instructions run beside a WMMA; the subjects have only those on 16-bit floats.
bool follows_too_closely(const Facts& now, History history, int beside) {
  int between = 0;
  for (const Facts* past : history) {
    if (between > beside || past->leaves_at_most("va_vdst", 0)) break;
    const Registers overwritten = now.is_dual ? Registers() : now.writes & kVgprs;
    if (past->unit == Unit::matrix &&
        (meet(past->writes, now.factors) ||
         (now.unit == Unit::vector && between < beside &&
          (meet(past->writes, now.reads) || meet(past->writes | past->factors, overwritten)))))
      return true;
    if (beside > 0 && between == 0 && past->unit == Unit::transcendental &&
        now.unit != Unit::transcendental &&
        (meet(past->writes & kVgprs, now.reads) || meet(past->reads, overwritten)))
      return true;
    between += past->is_vector() ? 1 : 0;
  }
  return false;
}

bool reads_stale_sgpr(const Facts& now, History history, std::size_t sgpr) {
  const Registers pair = Registers(3) << (sgpr & ~std::size_t{1});
  const bool is_vcc = meet(pair, kVcc);
  const Registers kin = is_vcc ? kVcc : kSgprs & ~kVcc;
  const auto writer = std::ranges::find_if(history, [&](auto* past) { return past->writes[sgpr]; });
  if (writer == history.end() || (*writer)->unit == Unit::scalar_memory) return false;
  const bool by_vector = (*writer)->is_vector();
  if (by_vector && !now.is_vector()) return false;

  int writes = 0, on_its_counter = 0;
  const char* counter = !by_vector ? "sa_sdst" : is_vcc ? "va_vcc" : "va_sdst";
  for (auto at = writer; at != history.begin();) {
    const Facts& between = **--at;
    if (between.unit == Unit::scalar_memory || between.leaves_at_most(counter, on_its_counter) ||
        (by_vector && between.unit == Unit::scalar && meet(between.reads, kin)))
      return false;
    if ((between.writes & ~kVgprs).any() || has_any(between.name, {"s_cmp", "s_bitcmp"})) ++writes;
    if (by_vector && !is_vcc && between.is_vector() && meet(between.writes, kin)) ++on_its_counter;
  }
  return writes < (by_vector ? 8 : 10) && std::any_of(
                                              writer, history.end(),
                                              [&](const Facts* earlier) {
                                                return earlier->is_vector() &&
                                                       meet(earlier->reads, pair);
                                              });
}

// A memory instruction that may not have read its sources, or had its address translated.
struct Unfinished {
  const Facts* facts;
  int later_on_its_counter = 0;
  int later = 0;  // in its unit
};

// `counter` is the one that waits for just that stage. Completion implies it.
void advance(std::vector<Unfinished>& list, const Facts& now, const std::string& counter) {
  for (const Unit unit : {Unit::memory, Unit::lds}) {
    const auto finished = std::find_if(list.rbegin(), list.rend(), [&](const Unfinished& one) {
      return one.facts->unit == unit &&
             (now.leaves_at_most(counter, one.later) ||
              now.leaves_at_most(one.facts->counter(), one.later_on_its_counter) ||
              (unit == Unit::memory && now.leaves_at_most("xcnt", one.later)));
    });
    const auto end = finished.base();
    list.erase(std::remove_if(list.begin(), end,
                              [&](const Unfinished& one) { return one.facts->unit == unit; }),
               end);
  }
  for (Unfinished& one : list) {
    if (one.facts->unit != now.unit) continue;
    ++one.later;
    if (one.facts->counter() == now.counter()) ++one.later_on_its_counter;
  }
}

class Wave {
 public:
  explicit Wave(const Target& target) : target_(target) {}

  void execute(const Facts& now, History history) {
    const bool is_gfx1250 = target_.name == "gfx1250";
    if (now.is_vector())
      lacks.guard |= follows_too_closely(now, history, is_gfx1250 ? 4 : 0) ||
                     (target_.name == "gfx1100" && follows_transcendental_on_gfx1100(now, history));
    if (target_.name == "gfx1201" && (now.is_vector() || now.unit == Unit::scalar))
      for (std::size_t sgpr = 0; sgpr < isa::scalar::kM0; ++sgpr)
        lacks.guard |= now.reads[sgpr] && reads_stale_sgpr(now, history, sgpr);
    if (is_gfx1250) follow_translations(now);
    if (is_expert) follow_expert_mode(now, history);
  }

  Lacks lacks;
  bool is_expert = false;

 private:
  // clang lets the wave go on during translations, from its first instruction.
  void follow_translations(const Facts& now) {
    const bool drains =
        has_any(now.name, {"branch", "etreg", "s_barrier", "s_sendmsg", "s_endpgm"});
    if (drains || now.unit == Unit::scalar_memory) untranslated_.clear();
    if (drains || now.is_access() || now.leaves_at_most("xcnt", 0) ||
        now.leaves_at_most("kmcnt", 0))
      scalar_sources_.reset();
    if (now.is_access()) {
      const auto replaced =
          std::find_if(untranslated_.rbegin(), untranslated_.rend(),
                       [&](auto& one) { return meet(one.facts->reads, now.writes); });
      untranslated_.erase(untranslated_.begin(), replaced.base());
    }
    for (const Unfinished& one : untranslated_) {
      lacks.guard |= has_any(now.name, {"global_atomic"}) && !has_any(one.facts->name, {"atomic"});
      lacks.source_for_replay |= !now.is_access() && meet(one.facts->reads | kExec, now.writes);
    }
    lacks.source_for_replay |= meet(scalar_sources_, now.writes);
    advance(untranslated_, now, "xcnt");
    if (now.is_access()) untranslated_.push_back({&now});
    if (now.unit == Unit::scalar_memory) scalar_sources_ |= now.reads;
  }

  void follow_expert_mode(const Facts& now, History history) {
    // clang takes a wait on any counter, just before, for one for the sources.
    const auto is_excused = [&](const Unfinished& one) {
      for (const Facts* past : history) {
        if (past->unit != Unit::scalar && past->unit != Unit::scalar_memory) break;
        for (const char* counter : {"loadcnt", "storecnt", "dscnt"})
          if (past->leaves_at_most(counter, one.later)) return true;
      }
      return false;
    };
    for (const Unfinished& one : unread_)
      lacks.guard |= one.later < 16 && now.unit != one.facts->unit &&
                     meet(one.facts->reads & kVgprs, now.writes) && !is_excused(one);
    advance(unread_, now, "vm_vsrc");
    if (now.is_memory()) unread_.push_back({&now});

    // A vector instruction is complete once a wait leaves no more than must complete after it.
    for (const Unfinished& one : unwritten_)
      lacks.guard |= now.is_memory() && meet(one.facts->writes & kVgprs, now.reads | now.writes);
    std::erase_if(unwritten_,
                  [&](Unfinished& one) { return now.leaves_at_most("va_vdst", one.later); });
    for (Unfinished& one : unwritten_)
      if (now.unit == one.facts->unit || now.unit == Unit::matrix ||
          (one.facts->unit == Unit::matrix && now.unit == Unit::vector &&
           target_.name != "gfx1250"))
        ++one.later;
    std::erase_if(unwritten_, [](const Unfinished& one) { return one.later > 14; });
    if (now.is_vector()) unwritten_.push_back({&now});
  }

  const Target& target_;
  std::vector<Unfinished> untranslated_, unread_, unwritten_;
  Registers scalar_sources_;
};

}  // namespace

Lacks lacks_in(const Target& target, std::span<const Instruction* const> executed) {
  if (target.major < 11) return {};
  std::map<const Instruction*, Facts> known;
  std::vector<const Facts*> backward(executed.size());
  Wave wave(target);
  for (std::size_t i = 0; i < executed.size(); ++i) {
    const Instruction& instruction = *executed[i];
    const Facts& now = known.try_emplace(&instruction, instruction).first->second;
    wave.execute(now, std::span(backward).last(i));
    backward[backward.size() - 1 - i] = &now;
    if (has_any(instruction.text, {"SCHED_MODE"}))
      wave.is_expert = instruction.operands[1].integer != 0;
  }
  return wave.lacks;
}

}  // namespace wavecheck::mutation
