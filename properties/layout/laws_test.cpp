// The laws of distributions, descriptors and TDM descriptors, on generated values that shrink.
#include <map>
#include <numeric>
#include <set>

#include "model/layout/tdm/tdm_transfer.hpp"
#include "model/layout/tile/descriptor.hpp"
#include "model/layout/tile/encoding_text.hpp"
#include "model/layout/tile/recovery.hpp"
#include "properties/support/property.hpp"

namespace wavecheck::layout {
namespace {

// Every value is built from these draws, so rapidcheck shrinks it by shrinking them.
std::int64_t draw(std::int64_t least, std::int64_t most) {
  return *rc::gen::resize(rc::kNominalSize, rc::gen::inRange(least, most + 1));
}
std::size_t draw_position(std::size_t count) {
  return static_cast<std::size_t>(draw(0, static_cast<std::int64_t>(count) - 1));
}
std::uint64_t draw_bits(int bits) {
  return static_cast<std::uint64_t>(draw(0, (std::int64_t{1} << bits) - 1));
}

Index draw_lengths(std::int64_t count, std::int64_t most) {
  Index lengths(static_cast<std::size_t>(count));
  for (std::int64_t& length : lengths) length = draw(1, most);
  return lengths;
}

Distribution draw_distribution(std::int64_t axes, std::int64_t most_digits) {
  Encoding encoding;
  encoding.h.resize(static_cast<std::size_t>(axes));
  encoding.p.resize(static_cast<std::size_t>(draw(1, 2)));
  for (const std::int64_t radix : draw_lengths(draw(0, most_digits), 4)) {
    const std::int64_t major = draw(0, axes);
    Index& radices = major == 0 ? encoding.r : encoding.h[static_cast<std::size_t>(major - 1)];
    std::vector<Digit>& supplier =
        major != 0 && draw(0, 1) == 0 ? encoding.y : encoding.p[draw_position(encoding.p.size())];
    supplier.insert(supplier.begin() + draw(0, std::ssize(supplier)), {major, std::ssize(radices)});
    radices.push_back(radix);
  }
  return Distribution(encoding);
}

std::map<Index, std::vector<Holder>> holders_by_element(const Distribution& distribution) {
  std::map<Index, std::vector<Holder>> all;
  for (std::int64_t thread = 0; thread < distribution.threads(); ++thread)
    for (std::int64_t slot = 0; slot < distribution.slots(); ++slot)
      all[distribution.element({thread, slot})].push_back({thread, slot});
  return all;
}

TEST_CASE("laws of distributions") {
  rc::prop("each element has exactly product(R) holders", [] {
    const Distribution distribution = draw_distribution(draw(1, 3), 7);
    const auto all = holders_by_element(distribution);
    RC_ASSERT(std::ssize(all) == product(distribution.lengths()));
    for (const auto& entry : all) {
      RC_ASSERT(std::ssize(entry.second) == product(distribution.encoding().r));
      RC_ASSERT(distribution.holders(entry.first) == entry.second);
    }
  });
  rc::prop("embedding puts an inner tile at each outer element", [] {
    const Distribution outer = draw_distribution(2, 4), inner = draw_distribution(2, 4);
    const Holder out{draw(0, outer.threads() - 1), draw(0, outer.slots() - 1)};
    const Holder in{draw(0, inner.threads() - 1), draw(0, inner.slots() - 1)};
    const Index element = embed(outer, inner)
                              .element({out.thread * inner.threads() + in.thread,
                                        out.slot * inner.slots() + in.slot});
    for (std::size_t axis = 0; axis < 2; ++axis)
      RC_ASSERT(element[axis] ==
                outer.element(out)[axis] * inner.lengths()[axis] + inner.element(in)[axis]);
  });
  rc::prop("after a reduction a thread holds what it held a part of", [] {
    const Distribution whole = draw_distribution(3, 6);
    const std::int64_t axis = draw(0, 2), thread = draw(0, whole.threads() - 1);
    const Distribution rest = reduce(whole, {axis});
    std::set<Index> before, after;
    for (std::int64_t slot = 0; slot < whole.slots(); ++slot) {
      Index element = whole.element({thread, slot});
      element.erase(element.begin() + axis);
      before.insert(element);
    }
    for (std::int64_t slot = 0; slot < rest.slots(); ++slot)
      after.insert(rest.element({thread, slot}));
    RC_ASSERT(before == after);
  });
  rc::prop("a distribution is recovered from who holds each element", [] {
    const Distribution distribution = draw_distribution(draw(1, 3), 7);
    // Or only the first copy of each is seen.
    const auto seen_in = [all = draw(0, 1) == 0](const Distribution& each) {
      SeenTile seen{each.lengths(), each.waves(), each.lanes()};
      for (const auto& [element, holders] : holders_by_element(each)) {
        seen.threads.emplace_back();
        for (const Holder holder : std::span(holders).first(all ? holders.size() : 1))
          seen.threads.back().push_back(holder.thread);
      }
      return seen;
    };
    const std::optional<Distribution> recovered = recover_distribution(seen_in(distribution));
    RC_ASSERT(recovered.has_value());
    RC_ASSERT(seen_in(*recovered).threads == seen_in(distribution).threads);
  });
  rc::prop("an encoding survives being written as C++", [] {
    const Encoding encoding = draw_distribution(draw(1, 3), 7).encoding();
    RC_ASSERT(read_distribution(to_cpp(encoding)).encoding() == encoding);
  });
}

Descriptor draw_transform(const Descriptor& lower) {
  const Index lengths = lower.lengths();
  const std::int64_t rank = std::ssize(lengths), axis = draw(0, rank - 1);
  const std::int64_t length = lengths[static_cast<std::size_t>(axis)];
  const std::int64_t other = (axis + 1) % rank, step = std::int64_t{1} << draw(0, 2);
  switch (draw(0, rank > 1 ? 9 : 6)) {
    case 0:
      return lower.pad(axis, draw(0, 2) * step, draw(0, 2) * step,
                       draw(0, 3) < 3 ? PadTest::on : PadTest::off);
    case 1: return lower.right_pad(axis, draw(0, 4));
    case 2: return lower.unmerge(axis, {(length + step - 1) / step, step});
    case 3: return lower.embed(axis, draw_lengths(2, 4), {draw(-1, 4), draw(0, 2)});
    case 4: return lower.offset(axis, draw(1, length), draw(-1, 2) * step);
    case 5: return lower.modulo(axis, draw(1, 2 * length));
    case 6: return lower.insert(axis, draw(1, 2));
    case 7: return lower.merge({axis, other});
    case 8: return lower.xor_with(axis, other);
    default: return lower.freeze(axis, draw(0, length - 1));
  }
}

Descriptor draw_descriptor() {
  const std::int64_t columns = draw(1, 3) << draw(0, 2);
  Descriptor descriptor =
      Descriptor::strided({draw(1, 4), columns}, {columns + 2 * draw(-1, 2) * (columns > 1), 1});
  for (std::int64_t count = draw(0, 4); count > 0; --count) descriptor = draw_transform(descriptor);
  return descriptor;
}

std::map<Index, std::optional<std::int64_t>> offsets(const Descriptor& descriptor) {
  std::map<Index, std::optional<std::int64_t>> all;
  Index at(descriptor.lengths().size());
  do all[at] = descriptor.offset_of(at);
  while (advance(at, descriptor.lengths()));
  return all;
}

bool vectors_are_whole(const Descriptor& descriptor, std::size_t axis, std::int64_t width) {
  if (descriptor.lengths()[axis] % width != 0) return false;
  for (const auto& [at, offset] : offsets(descriptor)) {
    Index start = at;
    start[axis] -= at[axis] % width;
    const auto first = descriptor.offset_of(start);
    if (first ? *first % width != 0 || offset != *first + at[axis] % width : offset.has_value())
      return false;
  }
  return true;
}

TEST_CASE("laws of descriptors") {
  rc::prop("merge undoes unmerge", [] {
    const Index digits = draw_lengths(3, 1000);
    const Descriptor line = Descriptor::strided({product(digits)}, {draw(0, 1 << 30)});
    const Index at{draw(0, product(digits) - 1)};
    RC_ASSERT(line.unmerge(0, digits).merge({0, 1, 2}).offset_of(at) == line.offset_of(at));
  });
  rc::prop("unmerge undoes merge", [] {
    const Descriptor any = draw_descriptor();
    Index axes(any.lengths().size());
    std::iota(axes.begin(), axes.end(), 0);
    RC_ASSERT(offsets(any.merge(axes).unmerge(0, any.lengths())) == offsets(any));
  });
  // Several descriptors a case, since few of them take the proofs' rarer paths.
  rc::prop("the queries agree with brute force", [] {
    for (int i = 0; i < 10; ++i) {
      const Descriptor any = draw_descriptor();
      std::multiset<std::int64_t> valid;
      for (const auto& entry : offsets(any))
        if (entry.second) valid.insert(*entry.second);
      const auto collision = any.find_collision();
      RC_ASSERT(collision.has_value() ==
                (std::adjacent_find(valid.begin(), valid.end()) != valid.end()));
      if (collision)
        RC_ASSERT(any.offset_of(collision->first).value() == any.offset_of(collision->second));
      if (!valid.empty() && !any.find_overrun())
        RC_ASSERT(*valid.begin() >= 0 && *valid.rbegin() < any.span());
      for (std::size_t axis = 0; axis < any.lengths().size(); ++axis) {
        const std::int64_t width = any.widest_vector(static_cast<std::int64_t>(axis), 1024);
        RC_ASSERT(vectors_are_whole(any, axis, width) && !vectors_are_whole(any, axis, 2 * width));
      }
    }
  });
}

TdmTransfer draw_transfer() {
  TdmTransfer transfer{.global_address = draw_bits(57),
                       .lds_address = draw_bits(32),
                       .element_bytes = 1U << draw(0, 3),
                       .workgroup_mask = draw_bits(16),
                       .early_timeout = draw(0, 1) != 0};
  const std::int64_t mode = draw(0, 2);
  const std::int64_t rank = mode == 0 ? draw(1, 5) : mode == 1 ? draw(2, 3) : 2;
  for (std::size_t d = 0; d < static_cast<std::size_t>(rank); ++d) {
    transfer.tile[d] = std::max<std::uint64_t>(draw_bits(16), 1);
    transfer.tensor[d] = draw_bits(32);
    if (d > 0) transfer.strides[d] = draw_bits(48);
  }
  if (mode == 1) transfer.iteration = {draw_bits(16) + 1, draw_bits(32), draw_bits(48)};
  if (mode == 2) {
    TdmGather& gather = transfer.gather.emplace(TdmGather{16 << draw(0, 1), {}});
    for (std::int64_t count = draw(0, 256 / gather.index_bits); count > 0; --count)
      gather.rows.push_back(draw_bits(gather.index_bits));
    transfer.tile[1] = gather.rows.size();
  }
  if (draw(0, 1) != 0) transfer.padding = {8U << draw(0, 7), 4 * (draw_bits(7) + 1)};
  if (draw(0, 1) != 0) transfer.barrier_address = 8 * draw_bits(16);
  return transfer;
}

TEST_CASE("laws of TDM descriptors") {
  rc::prop("decode undoes encode", [] {
    const TdmTransfer transfer = draw_transfer();
    RC_ASSERT(decode(encode(transfer)) == transfer);
  });
  rc::prop("updating a field changes no other bit", [] {
    std::array<std::uint32_t, kTdmWords> words;
    for (std::uint32_t& word : words) word = static_cast<std::uint32_t>(draw_bits(32));
    for (const TdmField& field : TdmDescriptor(words).fields()) {
      const std::uint64_t value = draw_bits(field.bits);
      TdmDescriptor updated(words);
      RC_ASSERT_THROWS_AS(updated.set(field, value | std::uint64_t{1} << draw(field.bits, 63)),
                          std::invalid_argument);
      RC_ASSERT(updated.words() == words);

      auto wanted = words;
      for (int i = 0; i < field.bits; ++i) {
        const std::size_t bit = 32 * kTdmGroupStarts[static_cast<std::size_t>(field.group)] +
                                static_cast<std::size_t>(field.first_bit + i);
        wanted[bit / 32] ^=
            ((wanted[bit / 32] >> bit % 32 ^ static_cast<std::uint32_t>(value >> i)) & 1)
            << bit % 32;
      }
      RC_ASSERT(updated.set(field, value).words() == wanted);
      RC_ASSERT(updated.get(field) == value);
    }
  });
}

}  // namespace
}  // namespace wavecheck::layout
