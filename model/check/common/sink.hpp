#pragma once

#include <functional>
#include <map>
#include <mutex>
#include <span>
#include <string>
#include <string_view>
#include <tuple>
#include <vector>

#include "model/finding/filter.hpp"
#include "model/finding/finding.hpp"
#include "model/wave/interface/observer.hpp"

namespace wavecheck::check {

// Where checkers report. It turns code addresses into source locations, and keeps one finding for
// each fault, with a count. Any thread may report.
class Sink {
 public:
  // Takes a wave::Site::path. An empty one stands for the call that the host is making.
  using Locate = std::function<finding::Location(std::span<const u64>)>;
  using Listener = std::function<void(const finding::Finding&)>;

  struct Fault {
    finding::Kind kind;
    const wave::Site& site;
    wave::LaneMask lanes;
    u64 other_address = 0;  // of the instruction that is the other party, if there is one
    u64 variety = 0;        // tells apart faults that only their remarks would
  };
  // A note about a place in the code.
  struct Remark {
    std::vector<u64> path;
    std::string message;
  };
  struct Description {
    std::string message;
    std::string note;  // about the other party
    std::vector<Remark> remarks;
  };
  // A fault of an instruction that ran earlier, in a lane that is no longer known.
  struct PastFault {
    finding::Kind kind;
    std::vector<u64> path;
    u64 kernel_entry = 0;  // 0: the host
    std::string message;
    std::vector<Remark> remarks;
  };

  // Both are called one call at a time. `on_new_finding` may be empty. What the filter hides is
  // kept too, marked as suppressed.
  Sink(Locate locate, Listener on_new_finding, finding::Filter filter = {});

  // Names the kernel that runs from now on. The name outlives the launch.
  void set_kernel(std::string_view name) { kernel_ = name; }
  [[nodiscard]] std::string_view kernel() const { return kernel_; }
  // After code is unloaded, its addresses may come to mean something else.
  void forget_code_addresses();

  // `describe` is called only for a new fault, so that a repeated one costs a look-up.
  void report(const Fault& fault, const std::function<Description()>& describe);
  // For one that shows its effect at `now`, or in the host's `call`.
  void report_past(const Fault& now, const std::function<PastFault()>& describe);
  void report_past(PastFault fault, std::string_view call);
  // For a fault of the call that the host is making, which `finding.call` names. Adds the location.
  void report_host(finding::Finding finding);

  [[nodiscard]] std::vector<finding::Finding> findings() const;
  std::vector<finding::Finding> take_findings();

 private:
  void count_or_add(const Fault& fault, const std::function<finding::Finding()>& make);
  finding::Location locate(std::span<const u64> path, std::string_view call = {}) const;
  finding::Finding finding_of(PastFault fault, std::string_view call = {}) const;
  std::size_t add(finding::Finding finding);

  Locate locate_;
  Listener on_new_finding_;
  finding::Filter filter_;
  std::string_view kernel_;
  mutable std::mutex mutex_;
  std::vector<finding::Finding> findings_;
  // Positions in findings_. Unrolling and inlining put one source location at many addresses.
  std::map<std::string, std::size_t> by_identity_;
  std::map<std::tuple<finding::Kind, std::vector<u64>, u64, u64>, std::size_t> by_addresses_;
};

}  // namespace wavecheck::check
