#include "model/finding/kind.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <stdexcept>
#include <string>

namespace wavecheck::finding {
namespace {

using enum Kind;
using enum Severity;
using enum Checked;

// In the order of the enumeration.
constexpr auto kTable = std::to_array<KindInfo>({
    {out_of_bounds, "out-of-bounds", error, by_default,
     "An access lies outside its allocation, LDS or scratch",
     "A kernel, or a copy or fill of the host's, touches a byte outside its allocation, its "
     "workgroup's LDS or its lane's scratch, or writes to memory that it may only read. On a card "
     "that faults, or corrupts a neighbour. Check the index and the mask of the last tile."},
    {use_after_free, "use-after-free", error, by_default,
     "An access lies in an allocation that has been freed",
     "A kernel, copy or fill touches memory that has been freed. On a card it may belong to "
     "another allocation by then. Free it only after the last work that uses it."},
    {misaligned, "misaligned", error, by_default, "An atomic or a scalar load is not aligned",
     "The address of an atomic is no multiple of its size, or that of a scalar load is no multiple "
     "of 4. A scalar load ignores the low bits of its address, and so reads the wrong bytes."},
    {uninitialized, "uninitialized", error, by_default,
     "An undefined value decides something, or reaches the host",
     "A value from memory or a register that nothing has written decides a branch or an address, "
     "or goes into a result that the host receives. Such memory is often zero in a test and "
     "something else in production. Write it before it is read."},
    {lds_race, "lds-race", error, by_default, "Two waves touch the same LDS with no order",
     "Two waves of a workgroup touch the same byte of LDS, one of them writes, and nothing orders "
     "them. The result depends on timing. Usually a barrier is missing, or the wait before it."},
    {global_race, "global-race", error, by_default,
     "Two waves or streams touch the same memory with no order",
     "Two waves, or work in two streams, touch the same byte of global memory, one of them writes, "
     "and nothing orders them. The result depends on timing. Use an atomic, or add the barrier, "
     "fence or event that the finding names."},
    {missing_wait, "missing-wait", error, by_default,
     "The result of a load or transfer is used before the wait for it",
     "A register or LDS is used while the load or transfer that fills it may still be under way. "
     "The compiler adds no waits for inline assembly. Add the wait that the finding names."},
    {hazard, "hazard", error, by_default, "An instruction follows another too closely",
     "The hardware does not interlock this pair of instructions, so the second may see an old "
     "value. The compiler does not pad inline assembly. Add what the finding names."},
    {hang, "hang", error, by_default, "A kernel deadlocks, or runs out of time",
     "Waves wait at a barrier that cannot complete, or loop on something that no running wave will "
     "do, or the kernel was still running when the time was up. The notes say where the waves "
     "are."},
    {barrier_divergence, "barrier-divergence", warning, by_default,
     "The waves of a workgroup pass different numbers of barriers",
     "Some waves of a workgroup ended while others went on to a barrier. A card lets that barrier "
     "complete without them, but a barrier under a condition is often a mistake."},
    {api_error, "api-error", error, by_default, "A launch is refused, or the HIP API is misused",
     "The runtime refused a launch, or a call that is a mistake in any program, such as a double "
     "free or the use of a destroyed stream. It is reported whether or not the program reads the "
     "error. A test that provokes one on purpose can suppress it."},
    {config_mismatch, "config-mismatch", warning, by_default,
     "Two configs of an autotuner give different outputs",
     "From the same arguments, two configs of a Triton kernel give outputs that differ far beyond "
     "rounding. A card takes whichever is faster, so one of them is a wrong result that only some "
     "machines get. Check how the kernel treats a size that is no multiple of its block."},
    {dropped_access, "dropped-access", warning, on_request,
     "A buffer instruction drops an access inside the allocation",
     "The range check of a buffer resource dropped a load or a store whose address lies inside the "
     "allocation. A kernel may mean that, at the edge of a tile. Otherwise the resource is too "
     "short, as a constant size of 2 GiB is for a larger tensor."},
    {host_race, "host-race", error, by_default,
     "The host touches memory that work under way also uses",
     "The host reads or writes pinned, registered or managed memory that a kernel or a copy writes "
     "or reads, and has not waited for that work. The result depends on timing. Add the call that "
     "the finding names."},
    {inactive_lane, "inactive-lane", warning, by_default,
     "A value from a lane that is off affects a result or an address",
     "A shuffle, DPP or readlane took a value from a lane that is off, or a matrix instruction ran "
     "with only some lanes on. Such a lane has not computed what the code expects of it. Move the "
     "operation out of the branch, and mask its inputs instead."},
    {invalid_float, "invalid-float", warning, by_default,
     "A NaN or an infinity that a kernel made reaches the host",
     "An instruction made a NaN or an infinity, as inf - inf, 0 / 0 and an overflow do, and a "
     "store passed it on to the host. Check rows that are wholly masked, sums that may be zero, "
     "and the "
     "range of a narrow type."},
    {unwritten_output, "unwritten-output", warning, by_default,
     "The host receives bytes of an output that nobody wrote",
     "The host copies a buffer that a kernel wrote to, and part of it has never been written. "
     "Usually the grid is too small, or the last tile is skipped."},
    {nondeterministic, "nondeterministic", warning, on_request,
     "Floating-point atomics meet in no fixed order",
     "Several waves add to one floating-point value with atomics, and nothing orders them. The "
     "rounding depends on the order, so the bits of the result can differ from run to run."},
    {same_value_race, "same-value-race", warning, on_request,
     "Stores with no order overlap, and store the same value",
     "Two stores with no order write the same bytes, and agree in this run. Test data that is "
     "constant hides a real overlap in this way. Run again with varied data."},
    {leak, "leak", warning, on_request, "An allocation is never freed",
     "Memory that the program allocated through HIP was still allocated when it ended."},
});

constexpr auto kKinds = [] {
  std::array<Kind, kTable.size()> kinds{};
  for (std::size_t i = 0; i < kinds.size(); ++i) kinds[i] = static_cast<Kind>(i);
  return kinds;
}();
static_assert(std::ranges::equal(kTable, kKinds, {}, &KindInfo::kind));

}  // namespace

std::span<const Kind> all_kinds() { return kKinds; }

const KindInfo& info_of(Kind kind) { return kTable.at(static_cast<std::size_t>(kind)); }

std::string_view name_of(Kind kind) { return info_of(kind).name; }

std::string_view name_of(Severity severity) { return severity == error ? "error" : "warning"; }

bool is_warning(Kind kind) { return info_of(kind).severity == warning; }

Kind kind_named(std::string_view name) {
  for (const KindInfo& info : kTable)
    if (info.name == name) return info.kind;
  std::string message = fmt::format("unknown kind of finding '{}'; the kinds are", name);
  for (const KindInfo& info : kTable) message.append(" ").append(info.name);
  throw std::invalid_argument(message);
}

}  // namespace wavecheck::finding
