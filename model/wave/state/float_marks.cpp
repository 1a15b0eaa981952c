#include "model/wave/state/float_marks.hpp"

#include <utility>

namespace wavecheck::wave {

void FloatMarks::begin() {
  if (std::exchange(any_, true)) return;
  nan_tests_ = std::make_unique<std::vector<NanTest>>();
  slots_.fill({});
  lanes_.fill(0);
}

void FloatMarks::set(u32 row, LaneMask written, Mark mark) {
  if (!mark) return clear(row, 1, written);
  begin();
  lanes_[row] |= written;
  for_each_lane(written, [&](u32 lane) { rows_[row][lane] = mark; });
}

void FloatMarks::set(u32 row, LaneMask written, const MarkRow& marks) {
  clear(row, 1, written);
  const LaneMask marked = marks.lanes() & written;
  if (marked == 0) return;
  begin();
  lanes_[row] |= marked;
  for_each_lane(marked, [&](u32 lane) { rows_[row][lane] = marks.at(lane); });
}

}  // namespace wavecheck::wave
