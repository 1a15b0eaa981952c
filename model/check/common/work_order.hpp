// Happens-before among launches, copies, fills and the host, as checkers ask about it.
//
// This has no rules of its own: runtime::WorkGraph decides what each piece of work follows, and the
// same edges make its Mark. Only flags in memory add to that, and checkers tell of those.
#pragma once

#include <functional>
#include <memory>
#include <mutex>
#include <optional>
#include <span>

#include "model/check/common/vector_clock.hpp"

namespace wavecheck::check {

// A launch, copy, fill or other entry of a stream.
struct Work {
  StreamId stream = 0;
  u64 number = 0;  // from 1, in the order of submission over all streams
};

// How one piece of work stands to another.
enum class Order : u8 {
  concurrent,
  signalled,  // it wrote a flag that the other has read, so some of it comes before
  before,
};

// The work that the host had waited for at some time. All threads of the host count as one party.
struct HostView {
  u64 version = 0;  // a higher one includes a lower one
  u64 all_up_to = 0;
  VectorClock clock;

  [[nodiscard]] bool includes(Work work) const;
};

// A piece of work, and all that it comes after.
class Mark {
 public:
  Mark(Work own, HostView at_submission) : work(own), host_(std::move(at_submission)) {}

  // Once, when its turn has come: all of these have ended. `previous` is of its own stream, or
  // null.
  void follow(const Mark* previous, std::span<const Mark* const> others);
  [[nodiscard]] Order order_of(Work other) const;

  const Work work;

 private:
  friend class WorkOrder;

  [[nodiscard]] bool follows_all_of(Work other) const;
  void take_host_view(const Mark& other);

  HostView host_;
  VectorClock earlier_;
  // These two let thousands of streams fork from one piece of work, and join again, in linear time.
  VectorClock last_joined_;
  mutable std::optional<VectorClock> with_itself_;
};

// While a launch runs, its threads may call the functions that are marked so. All else is for one
// thread at a time, with no wave running.
class WorkOrder {
 public:
  // At first, work is done in stream 0.
  WorkOrder() { enter_next(); }

  // Hears whenever the host has waited.
  std::function<void()> on_host_wait;

  // Numbers a new piece of work. It comes after all that the host has waited for so far.
  std::shared_ptr<Mark> submit(StreamId stream);
  StreamId new_stream() { return ++last_stream_; }
  [[nodiscard]] u64 latest_number() const { return last_number_; }

  // What is done from now on is part of this work. No work that is still to be done was submitted
  // before the host had the view `known_to_all`.
  void enter(std::shared_ptr<Mark> mark, HostView known_to_all);
  // The same for new work, where nothing is queued.
  void enter_next(StreamId stream = 0) { enter(submit(stream), host_); }
  // Does work of the runtime's own, which comes before all later work and orders nothing else.
  void aside(const std::function<void()>& body);

  [[nodiscard]] std::shared_ptr<const Mark> current() const { return current_; }
  // How that work stands to the current one. Any thread.
  [[nodiscard]] Order order_of(Work work) const;
  // The current work has read a flag that this other one wrote. Any thread.
  void hear_from(const Mark& writer);
  // It may have read a flag that the host wrote, and so comes after all that the host waited for.
  void hear_from_host() { current_->host_ = host_; }
  // Whether it comes before the current work, all that is queued, and all that is still to come.
  [[nodiscard]] bool is_settled(Work work) const { return known_to_all_.includes(work); }

  // All work that is submitted from now on comes after the mark.
  void host_waits_for(const Mark& mark);
  void host_waits_for_all();
  [[nodiscard]] bool host_has_waited_for(Work work) const { return host_.includes(work); }
  [[nodiscard]] const HostView& host_view() const { return host_; }

 private:
  static constexpr StreamId kAside = 1;

  void announce_host_wait();

  mutable std::mutex mutex_;  // for the current mark
  std::shared_ptr<Mark> current_;
  HostView host_, known_to_all_;
  VectorClock last_joined_;  // into the host's clock
  StreamId last_stream_ = kAside;
  u64 last_number_ = 0;
};

}  // namespace wavecheck::check
