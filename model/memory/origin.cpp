#include "model/memory/origin.hpp"

#include "model/memory/made_floats.hpp"
#include "model/memory/record_table.hpp"

namespace wavecheck::memory {

struct Origins::Tables {
  RecordTable<History> undefined{kEchoed - kForgotten - 1};
  RecordTable<History> inactive_lanes{kUnwrittenRegister / 2 - 2};
  RecordTable<FloatBirth> float_births{kForgottenBirth - 1};
  RecordTable<FloatStore> float_stores{0xffff};
};

Origins::Origins() : tables_(std::make_unique<Tables>()) {}

Origins::~Origins() = default;

Origin Origins::intern(u64 key, const std::function<History()>& describe) {
  return static_cast<Origin>(kForgotten + tables_->undefined.intern(key, describe));
}

// Such origins are even, which leaves room for kFallback.
Origin Origins::intern_inactive_lane(u64 key, const std::function<History()>& describe) {
  return static_cast<Origin>(2 * (1 + tables_->inactive_lanes.intern(key, describe)));
}

History Origins::history(Origin origin) const {
  const u32 number = origin % kEchoed;
  if (is_from_inactive_lane(origin)) return tables_->inactive_lanes.at(number / 2 - 1);
  if (number > kForgotten) return tables_->undefined.at(number - kForgotten);
  return {number == kForgotten ? History::Source::forgotten : History::Source::registers};
}

RecordTable<FloatBirth>& Origins::float_births() const { return tables_->float_births; }

RecordTable<FloatStore>& Origins::float_stores() const { return tables_->float_stores; }

}  // namespace wavecheck::memory
