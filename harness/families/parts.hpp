// What the definitions of the built-in families share.
#pragma once

#include <fmt/core.h>

#include <algorithm>
#include <initializer_list>

#include "device/host/tensor.hpp"
#include "harness/family.hpp"

namespace wavecheck::harness {

using Integers = std::vector<std::int64_t>;
using Verdict = std::optional<Refusal>;
using Words = std::initializer_list<std::string_view>;

// Configs

template <class... Numbers>
Refusal broken(const char* rule, fmt::format_string<Numbers...> reason, Numbers&&... numbers) {
  return {rule, fmt::format(reason, std::forward<Numbers>(numbers)...)};
}

// The first verdict of these functions that is a refusal.
template <class... Rules>
Verdict first_broken(const Rules&... rules) {
  Verdict verdict;
  static_cast<void>(((verdict = rules()) || ...));
  return verdict;
}

// A tile parameter. It is cut off at 2^15 in both directions, far beyond any that a rule accepts,
// so that products of them do not overflow.
int tile_parameter(const Config& config, std::string_view name, std::optional<int> fallback = {});

// The rule `positivity`, for those of `names` that are set.
Verdict check_positive(const Config& config, Words names);
// The rule `name`: if it is set, its value is one of `words`.
Verdict check_word(const Config& config, const char* name, Words words);
// The rule `dtype`: if `name` is set, it is an element type, or else `also`.
Verdict check_dtype(const Config& config, std::string_view name, const Machine& machine,
                    std::string_view also = "");
// The rule `block_size`.
Verdict check_block_size(std::int64_t waves, const Machine& machine);
// The rule `lds_size`.
Verdict check_lds(std::int64_t bytes, const Machine& machine);

// The place of a parameter's value among `words`; the first is the default.
std::size_t choice_of(const Config& config, std::string_view name, Words words);
std::vector<Value> values_of(Words words);

// The definition of one kernel, as WAVECHECK_KERNEL takes it.
struct KernelSource {
  std::string_view header;
  std::string name;  // need not be unique
  std::int64_t threads;
  std::string_view arguments;
  std::string function;

  // The name, and a hash of the function.
  [[nodiscard]] std::string symbol() const;
  [[nodiscard]] std::string text() const;
  [[nodiscard]] Launch launch(std::int64_t workgroups, Bytes bytes,
                              std::vector<Launch::Pointer> pointers) const;
};

// Problems

// An integer of a problem, which is `least` if it is left out. Throws std::invalid_argument if it
// is out of range.
std::int64_t read(const Problem& problem, const std::string& name, std::int64_t least,
                  std::int64_t most = device::kMostCount);

// Where the axes of one of a job's tensors lie. Its integers are NAME_order, which picks a
// permutation of all axes but the fastest; NAME_step, the stride of that one; and NAME_gap, the
// unused elements after each step of the others. If `far` is the tensor's number, its slowest axis
// is stretched until it spans 2^32 bytes, or 2^(32 + far_bits).
struct Placement {
  std::string name;
  std::int64_t number;  // from 1
  std::size_t fastest_axis;
  std::int64_t far_element_bytes = 0;  // if not the format's

  // Throws std::invalid_argument for more elements than a test should hold.
  [[nodiscard]] Tensor lay_out(const Problem& problem, const number::Format& format,
                               Integers extents) const;
  // Strides are multiples of `vector`, or often are if it is not `required`.
  void add_ranges(std::vector<Range>& ranges, std::size_t rank, std::int64_t vector,
                  bool required) const;
};

// `far`, for one of the tensors numbered up to `tensors`; `data` and `data_seed`.
void add_common_ranges(std::vector<Range>& ranges, std::int64_t tensors);

// An input has the problem's data, and in its gaps the largest number or else NaN.
Buffer input_buffer(const std::string& name, const Tensor& tensor, const Problem& problem);
// An output holds a pattern, so that a missed store shows.
Buffer output_buffer(const std::string& name, const Tensor& tensor);

device::HostTensor host_tensor(const Tensor& tensor);

// The most by which a sum can be off, relative to the sum of its terms' magnitudes, after so many
// roundings that each lose `unit` of their result (Higham's gamma).
double summation_error(double roundings, double unit);

}  // namespace wavecheck::harness
