#include "model/check/common/selection.hpp"

#include <algorithm>

namespace wavecheck::check {

Selection Selection::all() {
  Selection selection;
  for (const finding::Kind kind : finding::all_kinds()) selection.kinds_ |= bit(kind);
  return selection;
}

Selection Selection::by_default() {
  Selection selection;
  for (const finding::Kind kind : finding::all_kinds())
    if (info_of(kind).checked == finding::Checked::by_default) selection.kinds_ |= bit(kind);
  return selection;
}

bool Selection::needs_shadow() const {
  using enum finding::Kind;
  return contains(uninitialized) || contains(inactive_lane) || contains(invalid_float) ||
         contains(unwritten_output);
}

Selection Selection::parse(std::string_view text) {
  if (text == "all") return all();
  if (text == "none") return none();
  Selection selection;
  for (std::size_t start = 0; start <= text.size();) {
    const std::size_t end = std::min(text.find(',', start), text.size());
    std::string_view name = text.substr(start, end - start);
    while (name.starts_with(' ')) name.remove_prefix(1);
    while (name.ends_with(' ')) name.remove_suffix(1);
    selection.kinds_ |= name == "default" ? by_default().kinds_ : bit(finding::kind_named(name));
    start = end + 1;
  }
  return selection;
}

}  // namespace wavecheck::check
