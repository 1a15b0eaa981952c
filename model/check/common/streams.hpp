// The order of launches, copies and fills. Each is done when it is submitted, but on a card only
// streams, events and the host's waiting would keep them apart.
#pragma once

#include <cstdint>
#include <map>

namespace wavecheck::check {

class Streams {
 public:
  using Id = std::uint64_t;
  // The null stream waits for all blocking streams, and they wait for it.
  static constexpr Id kNull = 0;

  struct Work {
    Id stream = kNull;
    std::uint64_t number = 0;
  };
  // A vector clock over streams: it stands for each stream's work up to a number.
  using Mark = std::map<Id, std::uint64_t>;

  // What is done from now on is the next work of this stream.
  void enter(Id stream, bool blocking = true);
  void enter_again() { enter(current_.stream, blocking_); }
  // Does work of the runtime's own, which comes before all later work and orders nothing else.
  template <class Body>
  void aside(const Body& body) {
    const Id stream = current_.stream;
    const bool blocking = blocking_;
    enter(kAside, false);
    body();
    host_waits_for(mark());
    enter(stream, blocking);
  }
  // The current work, and so all later work of its stream, comes after the mark.
  void wait_for(const Mark& mark);
  // The current work and all that it comes after.
  [[nodiscard]] const Mark& mark() { return marks_[current_.stream]; }

  // All work that is submitted from now on comes after the mark.
  void host_waits_for(const Mark& mark);
  void host_waits_for_all();

  [[nodiscard]] Work current() const { return current_; }
  [[nodiscard]] bool is_finished(Work work) const;  // as far as the host knows
  [[nodiscard]] bool is_before_current(Work work) const;

 private:
  static constexpr Id kAside = ~Id{0};

  void join(Mark& into, const Mark& news) const;

  Work current_{kNull, 1};
  bool blocking_ = true;
  std::map<Id, Mark> marks_{{kNull, {{kNull, 1}}}};  // of each stream's latest work
  Mark of_blocking_streams_;                         // since the null stream's latest work
  Mark finished_;
  std::uint64_t all_finished_ = 0;
};

}  // namespace wavecheck::check
