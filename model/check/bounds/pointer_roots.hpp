// Which pointers the address of a memory instruction may have been computed from.
//
//     s_load_dwordx2 s[4:5], s[0:1], 0x8       ; the kernel's argument at offset 8
//     s_getpc_b64 s[6:7]                       ; with the next two, the address of a variable
//     s_add_u32 s6, s6, table@rel32@lo+4
//     s_addc_u32 s7, s7, table@rel32@hi+12
//     global_load_dword v1, v0, s[6:7]         ; its one root is that address
//     global_store_dword v0, v1, s[4:5]        ; its one root is that argument
//
// The analysis is a forward data flow in which each result has the roots of all its inputs. So an
// address may have more roots than it truly depends on, and never fewer.
#pragma once

#include <mutex>
#include <span>
#include <unordered_map>
#include <vector>

#include "model/target/target.hpp"
#include "model/wave/interface/observer.hpp"

namespace wavecheck::check {

struct Root {
  enum class Kind : u8 {
    argument,  // `value` is the offset of 8 bytes of the kernel's arguments, pointer or not
    constant,  // `value` is an address in the code object: a variable's, plus any constant
  };

  Kind kind;
  u64 value;
  u64 instruction = 0;  // that makes a constant; two of them may mean different variables

  auto operator<=>(const Root&) const = default;
};

struct Roots {
  std::vector<Root> all;
  bool has_loaded_index = false;  // a number from memory is added to them

  bool operator==(const Roots&) const = default;
};

// For instructions that were translated together. They are analysed at the first question, which
// most programs never ask. Any thread may ask.
class PointerRoots {
 public:
  PointerRoots(const Target& target, std::span<const wave::Operation* const> operations)
      : target_(target), operations_(operations.begin(), operations.end()) {}

  // Null if the address may also come from elsewhere, as from memory or from a caller.
  const Roots* of(const wave::Operation& access, const wave::PreparedLaunch& launch);

 private:
  const Target& target_;
  std::vector<const wave::Operation*> operations_;
  std::once_flag analysed_;
  std::unordered_map<const wave::Operation*, Roots> roots_;
};

}  // namespace wavecheck::check
