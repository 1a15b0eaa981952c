#include "model/saved/pointers.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <stdexcept>

#include "model/finding/text.hpp"

namespace wavecheck::saved {
namespace {

constexpr std::size_t kMostListed = 24;

// So that hipMalloc#2 needs no quotes.
std::string without_blanks(std::string_view name) {
  std::string text(name);
  std::erase(text, ' ');
  return text;
}

bool is_of_argument(const Anchor& anchor) { return anchor.name != anchor.buffer->name; }

std::string list_of(std::span<const Anchor> anchors) {
  std::string list;
  std::size_t listed = 0;
  for (const Anchor& anchor : anchors) {
    const bool is_repeat =
        !is_of_argument(anchor) && std::ranges::count(anchors, anchor.buffer, &Anchor::buffer) > 1;
    if (!is_repeat && listed++ < kMostListed) list += (list.empty() ? "" : ", ") + anchor.text();
  }
  if (listed > kMostListed) list += fmt::format(" and {} more", listed - kMostListed);
  return list.empty() ? "none" : list;
}

}  // namespace

std::string Anchor::text() const {
  if (!is_of_argument(*this)) return name;
  if (address == buffer->address) return fmt::format("{} ({})", name, buffer->name);
  return fmt::format("{} ({} + {})", name, buffer->name, address - buffer->address);
}

u64 Anchor::address_of(i64 offset, u64 bytes) const {
  if (buffer->freed) throw std::invalid_argument(text() + " was freed before the launch");
  const u64 first = address + static_cast<u64>(offset);
  if (!buffer->holds(first) || bytes > buffer->address + buffer->size - first)
    throw std::invalid_argument(
        fmt::format("{} at offset {} would leave {}, which has {}", finding::bytes_text(bytes),
                    offset, text(), finding::bytes_text(buffer->address + buffer->size - address)));
  return first;
}

std::vector<Anchor> anchors_of(const Launch& launch) {
  std::vector<Anchor> anchors;
  const std::vector<isa::Argument> arguments = launch.kernel_info().arguments;
  for (std::size_t i = 0; i < arguments.size(); ++i) {
    const std::size_t first = anchors.size();
    for_each_word(launch.arguments, [&](u64 offset, u64 word) {
      const Buffer* buffer = launch.buffer_at(word);
      const u64 within = offset - arguments[i].offset;
      if (buffer != nullptr && within < arguments[i].size)
        anchors.push_back({fmt::format("arg{}+{}", i, within), buffer, word});
    });
    if (anchors.size() == first + 1) anchors.back().name = fmt::format("arg{}", i);
  }
  for (const Buffer& buffer : launch.buffers)
    anchors.push_back({buffer.name, &buffer, buffer.address});
  return anchors;
}

Anchor anchor_named(std::span<const Anchor> anchors, std::string_view name) {
  const std::string wanted = without_blanks(name);
  const auto fits = [&](const Anchor& anchor) { return without_blanks(anchor.name) == wanted; };
  const auto count = std::ranges::count_if(anchors, fits);
  if (count == 1) return *std::ranges::find_if(anchors, fits);
  throw std::invalid_argument(fmt::format("the launch has {} named '{}'; it has {}",
                                          count == 0 ? "no buffer" : "several buffers",
                                          finding::printable(name), list_of(anchors)));
}

const Anchor* anchor_for(std::span<const Anchor> anchors, u64 address) {
  const Anchor* best = nullptr;
  for (const Anchor& anchor : anchors)
    if (anchor.buffer->holds(address) && anchor.address <= address &&
        (best == nullptr || anchor.address > best->address))
      best = &anchor;
  return best;
}

}  // namespace wavecheck::saved
