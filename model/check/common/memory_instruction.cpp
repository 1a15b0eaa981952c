#include "model/check/common/memory_instruction.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <initializer_list>
#include <string_view>

#include "model/check/common/register_use.hpp"

namespace wavecheck::check {
namespace {

using Role = MemoryInstruction::Role;

bool counts_stores_apart(const Target& target) { return target.major > 9; }
bool has_split_counters(const Target& target) { return target.major >= 12; }
bool orders_flat(const Target& target) { return target.major > 9; }
bool has_scope_bits(const Target& target) {
  return target.generation == Generation::cdna3 || target.generation == Generation::cdna4;
}

std::string_view counter_of(const Target& target, WaitQueue queue) {
  const bool split = has_split_counters(target);
  switch (queue) {
    case WaitQueue::load:
    case WaitQueue::flat_memory: return split ? "loadcnt" : "vmcnt";
    case WaitQueue::store: return split ? "storecnt" : "vscnt";
    case WaitQueue::lds:
    case WaitQueue::flat_lds: return split ? "dscnt" : "lgkmcnt";
    case WaitQueue::scalar:
    case WaitQueue::message: return split ? "kmcnt" : "lgkmcnt";
    case WaitQueue::async_load:
    case WaitQueue::async_store: return "asynccnt";
    case WaitQueue::tensor: break;
  }
  return "tensorcnt";
}

class Classifier {
 public:
  Classifier(const Target& target, const isa::Instruction& instruction)
      : target_(target), instruction_(instruction), name_(instruction.mnemonic) {}

  MemoryInstruction classify() && {
    if (starts({"v_"})) return {};
    if (starts({"s_wait"}) || name_ == "s_barrier_wait")
      wait();
    else if (starts({"s_"}))
      scalar();
    else if (starts({"ds_"}))
      data_share();
    else if (starts({"tensor_"}))
      join(has("load") ? Role::load_to_lds : Role::store_from_lds, WaitQueue::tensor);
    else if (starts({"buffer_wb", "buffer_inv", "buffer_gl", "global_wb", "global_inv"}))
      cache();
    else if (starts({"buffer_", "tbuffer_", "global_", "flat_", "scratch_", "cluster_"}) &&
             !has("prefetch"))
      vector_memory();
    return result_;
  }

 private:
  [[nodiscard]] bool starts(std::initializer_list<std::string_view> prefixes) const {
    return starts_with_any(name_, prefixes);
  }
  [[nodiscard]] bool has(std::string_view part) const { return contains(name_, part); }
  [[nodiscard]] const isa::Modifier* modifier(std::string_view name) const {
    return find_modifier(instruction_, name);
  }
  [[nodiscard]] bool flag(std::string_view name) const { return modifier(name) != nullptr; }
  [[nodiscard]] bool hint_has(std::string_view part) const {
    const isa::Modifier* hint = modifier("th");
    return hint != nullptr && contains(hint->text, part);
  }

  void raise(WaitQueue queue) { result_.raises |= static_cast<u16>(1U << index_of(queue)); }

  void join(Role role, WaitQueue queue) {
    result_.role = role;
    result_.queue = result_.lds_queue = queue;
    raise(queue);
  }

  void limit(std::string_view counter, i64 count) {
    for (std::size_t i = 0; i < kQueues; ++i)
      if (counter_of(target_, WaitQueue(i)) == counter && (count == 0 || is_ordered(WaitQueue(i))))
        result_.leaves[i] = static_cast<u8>(count & 0x3f);
  }

  void wait() {
    result_.role = Role::wait;
    result_.leaves.fill(MemoryInstruction::kAnyNumber);
    const auto count = static_cast<i64>(instruction_.bits & 0xffff);
    if (name_ == "s_barrier_wait") {
      result_.leaves[index_of(WaitQueue::message)] = 0;  // the answer of s_barrier_signal_isfirst
    } else if (name_ == "s_wait_idle" || (name_ == "s_waitcnt" && has_split_counters(target_))) {
      result_.leaves.fill(0);
    } else if (name_ == "s_waitcnt") {
      for (const isa::Modifier& field : instruction_.modifiers)
        if (field.values.size() == 1) limit(field.name, field.values[0]);
    } else if (name_.ends_with("cnt_dscnt")) {
      limit(has("load") ? "loadcnt" : "storecnt", count >> 8 & 0x3f);
      limit("dscnt", count & 0x3f);
    } else {
      limit(name_.substr(name_.rfind('_') + 1), count & 0x3f);
    }
    if (std::ranges::count(result_.leaves, MemoryInstruction::kAnyNumber) == kQueues) result_ = {};
  }

  void scalar() {
    if (starts({"s_load", "s_buffer_load", "s_scratch_load"})) {
      join(Role::load, WaitQueue::scalar);
    } else if (starts({"s_store", "s_buffer_store", "s_scratch_store"})) {
      join(Role::store, WaitQueue::scalar);
    } else if (starts({"s_atomic", "s_buffer_atomic"})) {
      join(Role::atomic, WaitQueue::scalar);
      result_.returns = flag("glc");
    } else if (starts({"s_dcache"})) {
      join(Role::cache, WaitQueue::scalar);
      result_.writes_back = has("_wb");
      result_.invalidates = has("_inv");
    } else if (starts({"s_memtime", "s_memrealtime", "s_get_barrier_state"})) {
      join(Role::other, WaitQueue::scalar);
    } else if (starts({"s_sendmsg", "s_barrier_signal_isfirst"})) {
      join(Role::other, WaitQueue::message);
    }
    if (result_.role == Role::none || result_.role == Role::other) return;
    const bool past_the_cache =
        flag("glc") || result_.role == Role::atomic || result_.role == Role::cache;
    result_.scope = past_the_cache ? Scope::device : named_scope();
  }

  void data_share() {
    if (has("async_barrier_arrive")) return join(Role::atomic, WaitQueue::async_load);
    join(has("permute") || starts({"ds_swizzle", "ds_nop", "ds_gws"}) ? Role::other
         : starts({"ds_read", "ds_load"})                             ? Role::load
         : starts({"ds_write", "ds_store_"})                          ? Role::store
                                                                      : Role::atomic,
         WaitQueue::lds);
    result_.returns = has("_rtn") || starts({"ds_append", "ds_consume"});
  }

  void cache() {
    result_.invalidates = has("inv");
    // gfx90a's L1 holds nothing dirty, whatever buffer_wbinvl1 is called.
    result_.writes_back = has("_wb") && !has("wbinvl1");
    join(Role::cache, result_.writes_back ? store_queue() : WaitQueue::load);
    if (has_split_counters(target_) || has_scope_bits(target_))
      result_.scope = named_scope();
    else
      result_.scope = has("l2") ? Scope::system : has("gl0") ? Scope::workgroup : Scope::device;
  }

  void vector_memory() {
    if (has("_async_")) {
      const bool loads = has("load");
      join(loads ? Role::load_to_lds : Role::store_from_lds,
           loads ? WaitQueue::async_load : WaitQueue::async_store);
    } else if (has("atomic")) {
      result_.returns = flag("glc") || flag("sc0") || hint_has("RETURN");
      join(Role::atomic, result_.returns ? WaitQueue::load : store_queue());
    } else if (has("load")) {
      join(flag("lds") || has("_lds_") ? Role::load_to_lds : Role::load, WaitQueue::load);
      // LLVM 22 counts these on lgkmcnt too, and weakens its waits for LDS to match.
      if (result_.role == Role::load_to_lds && !starts({"buffer_"})) raise(WaitQueue::lds);
    } else {
      join(Role::store, store_queue());
    }
    if (starts({"flat_"})) {
      if (!orders_flat(target_)) {
        result_.raises = 0;
        join(result_.role, WaitQueue::flat_memory);
      }
      result_.lds_queue = orders_flat(target_) ? WaitQueue::lds : WaitQueue::flat_lds;
      raise(result_.lds_queue);
    }
    result_.non_temporal = flag("nt") || flag("slc") || hint_has("_NT");
    result_.scope = access_scope();
  }

  [[nodiscard]] WaitQueue store_queue() const {
    return counts_stores_apart(target_) ? WaitQueue::store : WaitQueue::load;
  }

  [[nodiscard]] Scope named_scope() const {
    if (const isa::Modifier* scope = modifier("scope"))
      return scope->text == "SCOPE_SYS"   ? Scope::system
             : scope->text == "SCOPE_DEV" ? Scope::device
             : scope->text == "SCOPE_SE"  ? Scope::workgroup
                                          : Scope::wave;
    return static_cast<Scope>((flag("sc0") ? 1 : 0) + (flag("sc1") ? 2 : 0));
  }

  [[nodiscard]] Scope access_scope() const {
    if (has_split_counters(target_)) return named_scope();
    // Before gfx12 an atomic is always done in L2, and its low bit asks for the old value.
    if (result_.role == Role::atomic) return flag("sc1") ? Scope::system : Scope::device;
    if (has_scope_bits(target_)) return named_scope();
    return result_.role == Role::store || flag("glc") ? Scope::device : Scope::wave;
  }

  const Target& target_;
  const isa::Instruction& instruction_;
  std::string_view name_;
  MemoryInstruction result_;
};

}  // namespace

u32 capacity_of(const Target& target, WaitQueue queue) {
  const std::string_view counter = counter_of(target, queue);
  if (counter == "kmcnt") return 31;
  return counter == "lgkmcnt" && !counts_stores_apart(target) ? 15 : 63;
}

std::string wait_text(const Target& target, WaitQueue queue, u32 left) {
  const std::string_view counter = counter_of(target, queue);
  if (has_split_counters(target)) return fmt::format("s_wait_{} {}", counter, left);
  if (queue == WaitQueue::store) return fmt::format("s_waitcnt_vscnt null, {}", left);
  return fmt::format("s_waitcnt {}({})", counter, left);
}

MemoryInstruction memory_instruction(const Target& target, const isa::Instruction& instruction) {
  return Classifier(target, instruction).classify();
}

}  // namespace wavecheck::check
