#include "model/check/floats/invalid_float.hpp"

#include <fmt/core.h>

#include <cmath>
#include <map>

#include "model/check/common/access.hpp"
#include "model/check/common/host_copy.hpp"
#include "model/finding/text.hpp"
#include "model/memory/record_table.hpp"

namespace wavecheck::check {
namespace {

using finding::Kind;
using memory::FloatBirth;

std::string cause_text(const FloatBirth& birth) {
  using enum FloatBirth::Cause;
  switch (birth.cause) {
    case infinities_cancel: return "inf - inf";
    case zero_times_infinity: return "0 * inf";
    case invalid_sum_of_products: return "0 * inf or inf - inf among its products";
    case zero_by_zero: return "0 / 0";
    case infinity_by_infinity: return "inf / inf";
    case outside_domain: return "outside its domain";
    case division_by_zero: return "a division by zero";
    case pole: return "a pole";
    case overflow: return "an overflow of " + birth.format;
    case narrowing: break;
  }
  return "an overflow in narrowing to " + birth.format;
}

// "v_sub_f32 makes a NaN from -inf and -inf (inf - inf)"
std::string birth_text(const FloatBirth& birth) {
  if (birth.path.empty()) return "a kernel makes a NaN or an infinity";
  std::string operands;
  for (std::size_t i = 0; i < birth.operands.size(); ++i)
    operands += fmt::format("{}{:g}",
                            i == 0                           ? " from "
                            : i + 1 == birth.operands.size() ? " and "
                                                             : ", ",
                            birth.operands[i]);
  const char* const value = std::isnan(birth.result) ? "a NaN" : birth.result < 0 ? "-inf" : "inf";
  return fmt::format("{} makes {}{} ({})", birth.instruction, value, operands, cause_text(birth));
}

class InvalidFloatChecker : public wave::Observer {
 public:
  explicit InvalidFloatChecker(const CheckerSetup& setup) : setup_(setup) {}

  [[nodiscard]] Needs needs() const override {
    return {.definedness = true, .invalid_floats = true};
  }

  void invalid_float_shared(const wave::Site& site, const wave::SharedFloat& shared) override {
    const memory::Allocation& allocation = *shared.allocation;
    setup_.sink.report(
        {.kind = Kind::invalid_float,
         .site = site,
         .lanes = shared.lanes,
         .variety = variety_of({shared.birth, allocation.address})},
        [&] {
          Sink::Description description = describe(shared.birth, "through " + allocation.name);
          description.remarks.push_back(shared_store(site, allocation, shared.offset));
          return description;
        });
  }

  void host_copy(const wave::HostAccess& source, const wave::HostAccess& destination) override {
    const std::optional copy = CopyToHost::of(setup_, source, destination);
    if (!copy) return;
    struct Values {
      u64 first;  // the offset of its top byte
      u64 count = 0;
    };
    std::map<memory::MadeFloat, Values> found;
    const memory::MadeFloats& floats = copy->shadow.made_floats();
    for (u64 at = copy->begin; (at = floats.find(at, copy->end)) != copy->end; ++at)
      ++found.try_emplace(floats.at(at), at).first->second.count;

    for (const auto& [made, values] : found) {
      Sink::Description description = describe(made.birth, "in " + copy->from.name);
      if (const memory::FloatStore store = setup_.memory.origins().float_stores().at(made.store);
          !store.path.empty())
        description.remarks.push_back({.path = store.path,
                                       .message = "it is stored here",
                                       .kernel_entry = store.kernel_entry});
      description.remarks.push_back(
          copy->remark(fmt::format("copies {}; the first ends at {}",
                                   finding::counted(values.count, "such value"),
                                   place_text(copy->from, values.first)),
                       values.first, 1));
      setup_.sink.report_host(Kind::invalid_float, source.call, description);
    }
  }

 private:
  // The fault lies where the value is made, however it then travels.
  [[nodiscard]] Sink::Description describe(memory::Birth number, const std::string& how) const {
    const auto& births = setup_.memory.origins().float_births();
    const FloatBirth birth = births.at(number);
    Sink::Description description{
        .message = fmt::format("{}, which reaches the host {}", birth_text(birth), how),
        .symptom = finding::Symptom::result,
        .earlier_path = birth.path,
        .earlier_kernel_entry = birth.kernel_entry};
    if (const FloatBirth infinity = births.at(birth.infinity); !infinity.path.empty())
      description.remarks.push_back(
          {.path = infinity.path,
           .message = "that infinity comes from here: " + birth_text(infinity),
           .kernel_entry = infinity.kernel_entry});
    return description;
  }

  CheckerSetup setup_;
};

}  // namespace

std::unique_ptr<wave::Observer> make_invalid_float_checker(const CheckerSetup& setup) {
  return std::make_unique<InvalidFloatChecker>(setup);
}

}  // namespace wavecheck::check
