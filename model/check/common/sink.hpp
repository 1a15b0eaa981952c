#pragma once

#include <functional>
#include <map>
#include <mutex>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "model/check/common/consequences.hpp"
#include "model/finding/filter.hpp"
#include "model/finding/finding.hpp"
#include "model/wave/interface/observer.hpp"

namespace wavecheck::check {

// Where checkers report. It turns code addresses into source locations, and keeps one finding for
// each fault, with a count. Any thread may report.
//
// A place is given as a path. In device code that is a wave::Site::path. An empty path stands for
// the call that the host is making, and one that begins with kHost for an earlier call.
class Sink {
 public:
  static constexpr u64 kHost = 0;
  // N lines that all race with each other make N * N pairs. So once each party of a fault is in
  // this many findings, the fault only adds to the count of one of them.
  static constexpr std::size_t kMostAtOnePlace = 4;

  using Locate = std::function<finding::Location(std::span<const u64>)>;
  using Listener = std::function<void(const finding::Finding&)>;
  using TraceHost = std::function<std::vector<u64>()>;  // gives the host's return addresses

  // What is known of a fault at no cost. Two equal ones have the same Description, or as good as.
  struct Fault {
    finding::Kind kind;
    const wave::Site& site;
    wave::LaneMask lanes;
    u64 other_address = 0;  // of the other party, if that is an instruction of the same function
    u64 variety = 0;        // tells apart all else that identity or a suppression could
  };
  // Another party, or a note about a place in the code.
  struct Remark {
    std::vector<u64> path;
    std::string message;
    std::optional<finding::Access> access;
    u64 kernel_entry = 0;  // 0: the kernel that is running, unless this is the host's
    std::optional<finding::Lane> lane;
    std::string call;         // the host's
    bool lacks_wait = false;  // the fault is that its wave did not wait for it
  };
  struct Undefined {
    std::optional<finding::Space> space;
    std::string buffer;
    u64 kernel_entry = 0;   // of the first computation; 0: the kernel that is running
    std::vector<u64> load;  // that read the bytes, if there is one
  };
  struct Description {
    std::string message;
    std::string note;  // about Fault::other_address
    std::vector<Remark> remarks;
    std::optional<finding::Access> access;
    finding::Symptom symptom = finding::Symptom::none;
    std::optional<Undefined> undefined;
    std::optional<WrongValue> wrong_value;
    // The fault lies at this earlier instruction, in a lane that is no longer known.
    std::vector<u64> earlier_path;
    u64 earlier_kernel_entry = 0;
    // It is held until the launch ends, and dropped if the same fault has been reported by then.
    bool yields_to_others = false;
  };

  // The functions are called one call at a time, and all but `locate` may be empty. What the filter
  // hides is kept too, marked as suppressed.
  Sink(Locate locate, Listener on_new_finding, finding::Filter filter = {},
       TraceHost trace_host = {});

  // If set, it is given each access of a new finding, with its party's path and message. It may add
  // the name of the array, variable or block that the access falls into.
  std::function<void(std::span<const u64>, finding::Access&, std::string&)> name_part;
  // If set, it answers as isa::SourceMap::output_element_bytes, for the kernel with this entry.
  std::function<u64(u64)> output_element_bytes;

  // The name outlives the launch.
  void begin_launch(std::string_view kernel);
  // However it ended, and on the thread that made the launch. Two things are held back until then:
  // a use of unwritten bytes, since the write that races with their load may be yet to come; and a
  // fault in a library's own kernel, which is located at the user's call that launched it.
  void end_launch();
  // After code is unloaded, its addresses may come to mean something else.
  void forget_code_addresses();

  // `describe` is called only for a new fault, so that a repeated one costs a look-up. Returns
  // whether the user sees this fault, or its cause.
  bool report(const Fault& fault, const std::function<Description()>& describe);
  // For a fault that shows in the `call` that the host is making.
  void report_host(finding::Kind kind, std::string_view call, const Description& description,
                   std::string_view error = {});
  // Whether the user has given any, besides the default ones.
  [[nodiscard]] bool has_own_suppressions() const { return filter_.has_own_suppressions(); }
  // Not for use within `describe`.
  [[nodiscard]] finding::Location location_of(const std::vector<u64>& path);
  // The path of the host's call, for a report that may come later.
  [[nodiscard]] std::vector<u64> host_path() const;

  [[nodiscard]] std::vector<finding::Finding> findings() const;
  std::vector<finding::Finding> take_findings();

 private:
  // What has become of the faults that have one key.
  struct Fate {
    enum class State { kept, held, consequence, wrong_address };

    State state = State::consequence;
    std::size_t position = 0;               // in findings_ or held_
    wave::LaneMask* wrong_lanes = nullptr;  // in consequences_, if the fault makes a value wrong
  };
  using Fates = std::map<std::vector<u64>, Fate>;
  struct Held {
    finding::Finding finding;
    std::vector<u64> load;
    std::vector<std::size_t> notes_of_launch;  // positions of the notes that are about this launch
    Fates::iterator fate;
    bool yields_to_others = false;
  };
  struct Crowd {
    std::size_t findings = 0;
    std::size_t latest = 0;  // in findings_
  };

  void add_new(Fates::iterator entry, const Fault& fault, Description description);
  void release_held();
  void release(Held& held);
  [[nodiscard]] bool is_reported_otherwise(const finding::Finding& finding) const;
  bool locate_at_launch(Held& held);
  [[nodiscard]] bool is_consequence(const Description& description);
  finding::Location locate(const std::vector<u64>& path, std::string_view call = {});
  std::string kernel_at(u64 entry);
  finding::Finding finding_of(finding::Kind kind, const std::vector<u64>& path,
                              std::string_view call, const Description& description);
  std::size_t add(finding::Finding finding);
  std::vector<Crowd*> crowds_of(const finding::Finding& finding);

  Locate locate_;
  Listener on_new_finding_;
  finding::Filter filter_;
  TraceHost trace_host_;
  std::string_view kernel_;
  bool launch_has_ended_ = false;
  mutable std::mutex mutex_;
  std::vector<finding::Finding> findings_;
  std::vector<Held> held_;
  Consequences consequences_;
  // Unrolling and inlining put one source location at many addresses, so many keys share an
  // identity.
  Fates by_key_;
  std::vector<u64> key_;                                      // of the report in hand
  std::unordered_map<std::string, std::size_t> by_identity_;  // positions in findings_
  std::unordered_map<std::string, Crowd> by_place_;
  std::map<std::vector<u64>, finding::Location> locations_;
};

}  // namespace wavecheck::check
