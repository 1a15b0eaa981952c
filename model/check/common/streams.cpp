#include "model/check/common/streams.hpp"

#include <algorithm>
#include <utility>

namespace wavecheck::check {
namespace {

bool holds(const Streams::Mark& mark, Streams::Work work) {
  const auto found = mark.find(work.stream);
  return found != mark.end() && found->second >= work.number;
}

}  // namespace

void Streams::join(Mark& into, const Mark& news) const {
  for (const auto& [stream, number] : news)
    if (!is_finished({stream, number})) into[stream] = std::max(into[stream], number);
}

void Streams::enter(Id stream, bool blocking) {
  current_ = {stream, current_.number + 1};
  blocking_ = blocking;
  Mark& own = marks_[stream];
  own[stream] = current_.number;
  if (stream == kNull) {
    join(own, std::exchange(of_blocking_streams_, {}));
  } else if (blocking) {
    join(own, marks_[kNull]);
    of_blocking_streams_[stream] = current_.number;
  }
}

void Streams::wait_for(const Mark& mark) {
  join(marks_[current_.stream], mark);
  if (current_.stream != kNull && blocking_) join(of_blocking_streams_, mark);
}

void Streams::host_waits_for(const Mark& mark) { join(finished_, mark); }

void Streams::host_waits_for_all() {
  all_finished_ = current_.number;
  marks_.clear();
  of_blocking_streams_.clear();
  finished_.clear();
}

bool Streams::is_finished(Work work) const {
  return work.number <= all_finished_ || holds(finished_, work);
}

bool Streams::is_before_current(Work work) const {
  if (work.stream == current_.stream || is_finished(work)) return true;
  const auto own = marks_.find(current_.stream);
  return own != marks_.end() && holds(own->second, work);
}

}  // namespace wavecheck::check
