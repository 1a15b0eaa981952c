// One value of a slice, as a sentence.
#pragma once

#include <string>
#include <vector>

#include "model/saved/pointers.hpp"
#include "model/trace/inquiry.hpp"

namespace wavecheck::trace {

class Narrator {
 public:
  Narrator(const Inquiry& inquiry, const saved::Anchor& anchor);

  // "wave 0, lane 5 read 64 from LDS + 4  [ds_read_b64 v[0:1], v0]"
  [[nodiscard]] std::string sentence(const Value& value) const;
  // "arg0 + 20", "LDS + 4"
  [[nodiscard]] std::string place(wave::Space space, u64 address) const;
  // "wave 0, lane 5", after the workgroup if asked for or if it is not that of the element's
  // writer.
  [[nodiscard]] std::string who(u32 wave, std::optional<u32> lane, bool with_workgroup) const;

 private:
  [[nodiscard]] std::string deed(const Value& value) const;
  [[nodiscard]] std::string origin(const Value& source) const;
  [[nodiscard]] std::string operands(const std::vector<u32>& sources, const Value& result) const;

  const Inquiry& inquiry_;
  const std::vector<Value>& values_;
  saved::Anchor anchor_;
  std::vector<saved::Anchor> anchors_;
};

std::string text_of(const Value& value);

}  // namespace wavecheck::trace
