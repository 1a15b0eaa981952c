#include "model/hip/work/shared_event.hpp"

#include <atomic>
#include <utility>

#include "model/hip/failure.hpp"

namespace wavecheck::hip {
namespace {

using runtime::Standing;

struct Counts {
  std::atomic<u64> submitted, done;
};

std::shared_ptr<Counts> counts_in(const SharedFile& file) {
  return std::reinterpret_pointer_cast<Counts>(file.mapping());
}

class Recording : public runtime::Task {
 public:
  enum class Role { completes, awaits };

  Recording(Role role, std::shared_ptr<Counts> counts, u64 number)
      : role_(role), counts_(std::move(counts)), number_(number) {}

  Standing advance(runtime::Turn&) override {
    for (u64 done = counts_->done; done < number_;) {
      if (role_ == Role::awaits)
        return {.state = Standing::State::waiting, .is_stuck = true, .awaits_host = true};
      if (counts_->done.compare_exchange_weak(done, number_)) break;
    }
    return {};
  }

 private:
  Role role_;
  std::shared_ptr<Counts> counts_;
  u64 number_;
};

}  // namespace

SharedEvent::SharedEvent() : file_(IpcHandle::Kind::event, sizeof(Counts)) {}

SharedEvent::SharedEvent(const IpcHandle& handle) : file_(IpcHandle::Kind::event, handle) {
  require(handle.bytes == sizeof(Counts), "the handle is damaged");
}

std::unique_ptr<runtime::Task> SharedEvent::record() {
  latest_known_ = ++counts_in(file_)->submitted;
  return std::make_unique<Recording>(Recording::Role::completes, counts_in(file_), latest_known_);
}

std::unique_ptr<runtime::Task> SharedEvent::await_others() {
  const u64 latest = counts_in(file_)->submitted;
  if (std::exchange(latest_known_, latest) == latest) return nullptr;
  return std::make_unique<Recording>(Recording::Role::awaits, counts_in(file_), latest);
}

}  // namespace wavecheck::hip
