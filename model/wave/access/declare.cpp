#include "model/wave/access/declare.hpp"

#include "model/wave/interface/wait_counters.hpp"

namespace wavecheck::wave {
namespace {

using MemoryRole = MemoryEffect::Role;

// The cache modifiers of all targets; an instruction has those of one.
struct CacheBits {
  bool glc, dlc, sc0, sc1, streams, others;
  const isa::Modifier* hint;
  const isa::Modifier* scope;

  explicit CacheBits(Lowering& lowering)
      : glc(lowering.flag("glc")),
        dlc(lowering.flag("dlc")),
        sc0(lowering.flag("sc0")),
        sc1(lowering.flag("sc1")),
        streams(lowering.accept({"nt", "slc"})),
        others(lowering.accept({"scc", "nv"})),
        hint(lowering.modifier("th")),
        scope(lowering.modifier("scope")) {}

  [[nodiscard]] bool any() const {
    return glc || dlc || sc0 || sc1 || streams || others || hint != nullptr || scope != nullptr;
  }
  [[nodiscard]] bool hints(std::string_view word) const {
    return hint != nullptr && hint->text.find(word) != std::string::npos;
  }
  [[nodiscard]] bool returns() const { return glc || sc0 || hints("RETURN"); }

  [[nodiscard]] Scope named_scope() const {
    if (scope == nullptr) return static_cast<Scope>((sc0 ? 1 : 0) + (sc1 ? 2 : 0));
    return scope->text == "SCOPE_SYS"   ? Scope::system
           : scope->text == "SCOPE_DEV" ? Scope::device
           : scope->text == "SCOPE_SE"  ? Scope::workgroup
                                        : Scope::wave;
  }
};

void raise(MemoryEffect& memory, WaitQueue queue) {
  memory.raises |= static_cast<u16>(1U << index_of(queue));
}

void join_only(MemoryEffect& memory, WaitQueue queue) {
  memory.queue = memory.lds_queue = queue;
  memory.raises = 0;
  raise(memory, queue);
}

// Without a scope field, an atomic is always done in L2, and its low bit asks for the old value.
Scope vector_scope(const Target& target, MemoryRole role, const CacheBits& bits) {
  const bool atomic = role == MemoryRole::atomic;
  switch (target.cache_control) {
    case CacheControl::bypass_bits:
      if (atomic || role == MemoryRole::store) return Scope::device;
      if (!bits.glc) return Scope::wave;
      return target.dlc_bypasses_l1 && !bits.dlc ? Scope::workgroup : Scope::device;
    case CacheControl::scope_bits:
      if (atomic) return bits.sc1 ? Scope::system : Scope::device;
      break;
    case CacheControl::scope_field: break;
  }
  return bits.named_scope();
}

void describe_vector_access(const Target& target, const CacheBits& bits, MemoryEffect& memory) {
  memory.scope = vector_scope(target, memory.role, bits);
  memory.reaches_cluster = bits.scope != nullptr && memory.scope != Scope::wave;
  memory.non_temporal = bits.streams || bits.hints("_NT");
  const bool loads = memory.role == MemoryRole::load || memory.returns;
  join_only(memory, loads ? WaitQueue::load : store_queue(target));
  if (memory.addressing != Addressing::flat) return;
  const bool in_any_order = target.wait_counters == WaitCounters::shared;
  if (in_any_order) join_only(memory, WaitQueue::flat_memory);
  memory.lds_queue = in_any_order ? WaitQueue::flat_lds : WaitQueue::lds;
  raise(memory, memory.lds_queue);
}

MemoryRole role_of(AccessKind kind) {
  return kind == AccessKind::read    ? MemoryRole::load
         : kind == AccessKind::write ? MemoryRole::store
                                     : MemoryRole::atomic;
}

}  // namespace

void declare_access(Lowering& lowering, Addressing addressing, AccessKind kind, i64 offset) {
  Effects& effects = lowering.effects();
  MemoryEffect& memory = effects.memory;
  effects.address_reads = static_cast<u8>(lowering.so_far().reads.size());
  const bool copies = memory.role == MemoryRole::load && kind == AccessKind::write;
  if (copies && addressing == Addressing::lds) {
    memory.role = MemoryRole::load_to_lds;
    // LLVM 22 counts these on lgkmcnt too, and weakens its waits for LDS to match.
    if (memory.addressing != Addressing::buffer) raise(memory, WaitQueue::lds);
    return;
  }
  memory = {.role = copies ? MemoryRole::store_from_lds : role_of(kind),
            .addressing = addressing,
            .offset = static_cast<i32>(offset)};
  if (addressing == Addressing::lds) {
    effects.unit = Unit::lds;
    return join_only(memory, WaitQueue::lds);
  }

  const CacheBits bits(lowering);
  const bool atomic = kind == AccessKind::atomic;
  memory.has_cache_bits = bits.any();
  memory.returns = atomic && bits.returns();
  if (addressing == Addressing::scalar) {
    effects.unit = Unit::scalar;
    memory.scope = bits.glc || atomic ? Scope::device : bits.named_scope();
    return join_only(memory, WaitQueue::scalar);
  }
  effects.unit = Unit::memory;
  describe_vector_access(lowering.target(), bits, memory);
}

void declare_queue(Lowering& lowering, WaitQueue queue) {
  join_only(lowering.effects().memory, queue);
}

void declare_counted(Lowering& lowering, WaitQueue queue) {
  lowering.effects().memory.role = MemoryRole::other;
  if (queue == WaitQueue::lds) lowering.effects().unit = Unit::lds;
  declare_queue(lowering, queue);
}

void declare_wait(Lowering& lowering, WaitQueue queue, u8 left) {
  MemoryEffect& memory = lowering.effects().memory;
  if (memory.role != MemoryRole::wait) memory.leaves.fill(MemoryEffect::kAnyNumber);
  memory.role = MemoryRole::wait;
  memory.leaves[index_of(queue)] = left;
}

void declare_vector_cache(Lowering& lowering, CacheOperation operation) {
  const Target& target = lowering.target();
  const Scope named = CacheBits(lowering).named_scope();
  lowering.effects().unit = Unit::memory;
  lowering.effects().memory = {
      .role = MemoryRole::cache,
      .scope = target.cache_control == CacheControl::bypass_bits ? operation.reach : named,
      .writes_back = operation.writes_back,
      .invalidates = operation.invalidates};
  declare_queue(lowering, operation.writes_back ? store_queue(target) : WaitQueue::load);
}

void declare_scalar_cache(Lowering& lowering, CacheOperation operation) {
  lowering.effects().memory = {.role = MemoryRole::cache,
                               .scope = operation.reach,
                               .writes_back = operation.writes_back,
                               .invalidates = operation.invalidates};
  declare_queue(lowering, WaitQueue::scalar);
}

bool asks_for_old_value(Lowering& lowering) { return CacheBits(lowering).returns(); }

}  // namespace wavecheck::wave
