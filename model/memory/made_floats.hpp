// The NaNs and infinities that kernels have made, as opposed to those that they were given.
//
// Such a float is marked on its top byte, which holds the sign and most of the exponent. That byte
// stays whole when integer instructions round the float to bf16, or pack it with another.
#pragma once

#include <array>
#include <atomic>
#include <memory>
#include <mutex>
#include <string>
#include <vector>

#include "model/memory/storage.hpp"

namespace wavecheck::memory {

// The number of a FloatBirth in Origins::float_births; 0 is none.
using Birth = u16;
constexpr Birth kForgottenBirth = 0xffff;  // the table was full

// How an instruction made a NaN or an infinity.
struct FloatBirth {
  enum class Cause : u8 {
    infinities_cancel,
    zero_times_infinity,
    invalid_sum_of_products,  // one of those two, in a dot or matrix product
    zero_by_zero,
    infinity_by_infinity,
    outside_domain,
    division_by_zero,
    pole,  // of a function of one operand
    overflow,
    narrowing,  // an overflow, in a format that is narrower than the operand's
  };

  Cause cause = Cause::overflow;
  double result = 0;
  std::string format;            // of the result
  std::vector<double> operands;  // the first time; none for a matrix product
  Birth infinity = 0;            // of a NaN: the birth of an operand, if a kernel made that too
  std::string instruction;
  std::vector<u64> path;  // as Site::path; empty if the birth is forgotten
  u64 kernel_entry = 0;
};

// An instruction that stored such a value in global memory.
struct FloatStore {
  std::vector<u64> path;
  u64 kernel_entry = 0;
};

struct MadeFloat {
  Birth birth = 0;
  u16 store = 0;  // in Origins::float_stores; 0 in LDS and scratch

  explicit operator bool() const { return birth != 0; }
  auto operator<=>(const MadeFloat&) const = default;
};

// The marks of an allocation, of LDS or of scratch. Memory without any pays only for any().
// Threads may work on different bytes.
class MadeFloats {
 public:
  explicit MadeFloats(u64 size) : size_(size) {}

  // False if no byte has been marked since the last reset.
  [[nodiscard]] bool any() const { return any_.load(std::memory_order_acquire); }
  [[nodiscard]] MadeFloat at(u64 offset) const;
  // The first marked byte of the range, or its end.
  [[nodiscard]] u64 find(u64 offset, u64 end) const;

  void set(u64 offset, MadeFloat made);
  void clear(u64 offset, u64 bytes);
  // Clears all marks. No other thread may be using them.
  void reset();

 private:
  static constexpr u64 kPageBytes = 1024;
  using Page = std::array<MadeFloat, kPageBytes>;

  [[nodiscard]] std::atomic_ref<Page*> entry_of(u64 offset) const;

  std::atomic<bool> any_ = false;
  u64 size_;
  std::mutex mutex_;
  std::unique_ptr<Storage> directory_;  // for each page, a pointer to its marks or null
  std::vector<std::unique_ptr<Page>> pages_;
};

}  // namespace wavecheck::memory
