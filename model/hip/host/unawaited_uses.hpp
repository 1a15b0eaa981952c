// Which bytes of the host's memory have been used by work that the host has not waited for.
#pragma once

#include <deque>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <unordered_map>
#include <utility>
#include <vector>

#include "model/check/common/work_order.hpp"
#include "model/hip/host/page_bytes.hpp"
#include "model/wave/interface/observer.hpp"

namespace wavecheck::hip {

// Whether a write is meant for a host that polls, and so learns that the work is done.
enum class Flag : u8 {
  no,
  maybe,  // it writes a single word, which only the host's behaviour tells from a result
  yes,
};

// One instruction of a launch, or one side of a copy or fill.
struct Use {
  std::shared_ptr<const check::Mark> mark;
  wave::AccessKind kind = wave::AccessKind::read;
  Flag flag = Flag::no;
  bool polls = false;     // an atomic that may be waiting for the host's store
  std::vector<u64> path;  // as check::Sink takes it
  u64 kernel_entry = 0;
  std::string call;        // of a copy or fill
  std::vector<u64> pages;  // that it has been added to

  [[nodiscard]] bool writes() const { return kind != wave::AccessKind::read; }
};

// The bytes of one page that a Use has touched.
struct Touch {
  using Contents = std::array<std::byte, kPageSize>;

  std::shared_ptr<Use> use;
  std::unique_ptr<PageBytes> some;   // null: the whole page, as for most of a large copy
  std::unique_ptr<Contents> before;  // what those bytes held, if they may be a flag

  [[nodiscard]] const PageBytes& bytes() const;
};

class UnawaitedUses {
 public:
  struct Conflict {
    const Touch* touch;
    u64 address;
  };

  // The work of one stream comes in order. A touch takes the place of what earlier work of the same
  // stream did to these bytes in the same way, since a wait for the later work is one for the
  // earlier too.
  void add(u64 page, Touch touch);
  // Forgets the work that the host has waited for, which in each stream is the oldest.
  void retire(const std::function<bool(check::Work)>& is_awaited);
  void forget(const std::shared_ptr<Use>& use);
  void forget(u64 address, u64 bytes);

  [[nodiscard]] bool is_empty() const { return pages_.empty(); }
  [[nodiscard]] bool has_changed() const { return !changed_.empty(); }
  [[nodiscard]] std::span<const Touch> touches_in(u64 page) const;
  // A use that such an access of the host's conflicts with. In one page, flags go first. This
  // allocates no memory.
  [[nodiscard]] std::optional<Conflict> find(u64 address, u64 bytes, bool writes) const;
  // The pages whose touches have changed since the last call, in any order and perhaps repeated.
  std::vector<u64> take_changed_pages() { return std::exchange(changed_, {}); }

 private:
  struct Stream {
    std::deque<std::weak_ptr<Use>> uses;  // oldest first
    std::size_t size_to_prune = 64;
  };

  void enlist(const std::shared_ptr<Use>& use);

  std::unordered_map<u64, std::vector<Touch>> pages_;
  std::map<check::StreamId, Stream> streams_;
  std::vector<u64> changed_;
};

}  // namespace wavecheck::hip
