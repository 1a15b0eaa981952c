// Says of each grain of bytes in one allocation what a launch has done to it, but not who did it.
// That is enough to tell that an access meets no other. Any thread may use it.
#pragma once

#include <array>
#include <atomic>

#include "model/check/race/arena.hpp"
#include "model/check/race/deferred/own_accesses.hpp"
#include "model/check/race/spin_lock.hpp"

namespace wavecheck::check::race {

class TouchMap {
 public:
  // The states that an access has found its bytes in, unless they were untouched.
  struct Found {
    bool read_by_one = false;  // these two count waves
    bool read_by_several = false;
    bool written = false;

    [[nodiscard]] bool anything() const { return read_by_one || read_by_several || written; }
  };

  TouchMap(u64 address, u64 size);

  // Returns false if another wave has written any of its bytes. `own` has its workgroup's earlier
  // accesses.
  bool read(const LoggedAccess& access, OwnAccesses& own, Arena::Cursor& memory);
  // Changes only the bytes that are untouched.
  Found write(const LoggedAccess& access, Arena::Cursor& memory);
  // For a wave that has read all these bytes. Changes only those that are read_by_one.
  Found overwrite(const LoggedAccess& access, Arena::Cursor& memory);

 private:
  static constexpr u64 kPageWords = 32;

  // Each grain has a bit in both masks:
  //
  //   read  more
  //    0     0    untouched
  //    1     0    read_by_one
  //    1     1    read_by_several
  //    0     1    written
  struct Word {
    u64 read = 0, more = 0;
  };
  struct Page : SpinLock {
    std::array<Word, kPageWords> words{};
  };

  template <class Change>
  Found update(const LoggedAccess& access, Arena::Cursor& memory, Change change);
  Page& page_at(u64 index, Arena::Cursor& memory);

  u64 first_word_;
  memory::Storage pages_;  // a pointer for each
};

}  // namespace wavecheck::check::race
