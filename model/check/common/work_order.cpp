#include "model/check/common/work_order.hpp"

#include <utility>

namespace wavecheck::check {
namespace {

// A clock has two times for each piece of work: one for a flag that it wrote, and one for its end.
u64 signal_of(Work work) { return 2 * work.number; }
u64 end_of(Work work) { return 2 * work.number + 1; }

}  // namespace

// Which part of a launch a flag has released to the host is not known, so all of it counts.
bool HostView::includes(Work work) const {
  return work.number <= all_up_to || clock.at(work.stream) >= signal_of(work);
}

bool Mark::follows_all_of(Work other) const {
  if (other.stream == work.stream) return other.number <= work.number;
  return other.number == 0 || earlier_.at(other.stream) >= end_of(other);
}

void Mark::take_host_view(const Mark& other) {
  if (other.host_.version > host_.version) host_ = other.host_;
}

void Mark::follow(const Mark* previous, std::span<const Mark* const> others) {
  // While this holds a value, `earlier_` says no more than any clock that includes that work.
  std::optional<Work> only = Work{work.stream, 0};
  if (previous != nullptr && previous->work.number > host_.all_up_to) {
    take_host_view(*previous);
    earlier_ = previous->earlier_;
    last_joined_ = previous->last_joined_;
    only = previous->work;
  }
  for (const Mark* other : others) {
    take_host_view(*other);
    const Work its = other->work;
    if (its.number <= host_.all_up_to || follows_all_of(its)) continue;
    if (only && other->follows_all_of(*only)) {
      if (!other->with_itself_) other->with_itself_ = other->earlier_.with(its.stream, end_of(its));
      earlier_ = *other->with_itself_;
    } else {
      if (!other->earlier_.is_copy_of(last_joined_)) earlier_ = earlier_.joined(other->earlier_);
      earlier_ = earlier_.with(its.stream, end_of(its));
    }
    last_joined_ = other->earlier_;
    only.reset();
  }
}

Order Mark::order_of(Work other) const {
  if (follows_all_of(other) || host_.includes(other)) return Order::before;
  return earlier_.at(other.stream) == signal_of(other) ? Order::signalled : Order::concurrent;
}

std::shared_ptr<Mark> WorkOrder::submit(StreamId stream) {
  return std::make_shared<Mark>(Work{stream, ++last_number_}, host_);
}

void WorkOrder::enter(std::shared_ptr<Mark> mark, HostView known_to_all) {
  current_ = std::move(mark);
  known_to_all_ = std::move(known_to_all);
}

void WorkOrder::aside(const std::function<void()>& body) {
  const StreamId stream = current_->work.stream;
  current_ = submit(kAside);
  body();
  host_waits_for(*current_);
  current_ = submit(stream);
}

Order WorkOrder::order_of(Work work) const {
  const std::scoped_lock lock(mutex_);
  return current_->order_of(work);
}

void WorkOrder::hear_from(const Mark& writer) {
  const std::scoped_lock lock(mutex_);
  Mark& own = *current_;
  own.take_host_view(writer);
  own.earlier_ =
      own.earlier_.joined(writer.earlier_).with(writer.work.stream, signal_of(writer.work));
}

void WorkOrder::host_waits_for(const Mark& mark) {
  if (mark.work.number <= host_.all_up_to) return;
  if (!mark.earlier_.is_copy_of(last_joined_)) host_.clock = host_.clock.joined(mark.earlier_);
  last_joined_ = mark.earlier_;
  host_.clock = host_.clock.with(mark.work.stream, end_of(mark.work));
  announce_host_wait();
}

void WorkOrder::host_waits_for_all() {
  host_.all_up_to = last_number_;
  host_.clock = last_joined_ = {};
  announce_host_wait();
}

void WorkOrder::announce_host_wait() {
  ++host_.version;
  if (on_host_wait) on_host_wait();
}

}  // namespace wavecheck::check
