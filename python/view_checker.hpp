// A launch may write only the elements of the views that it was passed. A write elsewhere in their
// storage is `out-of-bounds`. It still lands, as on a card, where it spoils a neighbouring tensor.
#pragma once

#include <map>
#include <vector>

#include "model/check/common/setup.hpp"
#include "python/tensor_view.hpp"

namespace wavecheck::python {

class ViewChecker : public wave::Observer {
 public:
  // By the address of an allocation. One that is absent may be written anywhere.
  using Writable = std::map<u64, std::vector<Footprint>>;

  // `writable` changes only between launches.
  ViewChecker(const check::CheckerSetup& setup, const Writable& writable)
      : setup_(setup), writable_(writable) {}

  [[nodiscard]] Needs needs() const override { return {.accesses = is_on()}; }
  std::unique_ptr<const wave::Note> study(const wave::Operation& operation) override;
  std::unique_ptr<wave::WorkgroupObserver> follow_workgroups() override;

 private:
  class Follower;

  [[nodiscard]] bool is_on() const {
    return setup_.selection.contains(finding::Kind::out_of_bounds);
  }
  void check(const wave::Site& site, const wave::Access& access) const;

  check::CheckerSetup setup_;
  const Writable& writable_;
};

}  // namespace wavecheck::python
