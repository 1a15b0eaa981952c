#include "model/layout/tile/descriptor.hpp"

#include "cli/show/arguments.hpp"
#include "cli/show/report.hpp"
#include "model/target/unsupported.hpp"

namespace wavecheck::cli::show {
namespace {

using layout::Descriptor;
using layout::PadTest;

// The first number is an axis in all but merge and permute, whose numbers all are.
struct TransformSyntax {
  std::string_view form;  // "..." takes any count
  Descriptor (*apply)(const Descriptor& lower, const Index& numbers);
};

Index after_first(const Index& numbers) { return {numbers.begin() + 1, numbers.end()}; }

Descriptor embed(const Descriptor& lower, const Index& numbers) {
  if (numbers.size() % 2 == 0) reject("each length needs a coefficient");
  Index lengths, coefficients;
  for (std::size_t i = 1; i < numbers.size(); ++i)
    (i % 2 == 1 ? lengths : coefficients).push_back(numbers[i]);
  return lower.embed(numbers[0], lengths, coefficients);
}

using D = const Descriptor&;
using N = const Index&;
constexpr TransformSyntax kTransforms[] = {
    {"pass_through:AXIS", [](D d, N n) { return d.pass_through(n[0]); }},
    {"pad:AXIS,LEFT,RIGHT", [](D d, N n) { return d.pad(n[0], n[1], n[2]); }},
    {"untested_pad:AXIS,LEFT,RIGHT",
     [](D d, N n) { return d.pad(n[0], n[1], n[2], PadTest::off); }},
    {"left_pad:AXIS,LEFT", [](D d, N n) { return d.left_pad(n[0], n[1]); }},
    {"right_pad:AXIS,RIGHT", [](D d, N n) { return d.right_pad(n[0], n[1]); }},
    {"embed:AXIS,LENGTH,COEFFICIENT...", embed},
    {"unmerge:AXIS,LENGTH...", [](D d, N n) { return d.unmerge(n[0], after_first(n)); }},
    {"merge:AXIS...", [](D d, N n) { return d.merge(n); }},
    {"replicate:POSITION,LENGTH...", [](D d, N n) { return d.replicate(n[0], after_first(n)); }},
    {"insert:POSITION,LENGTH", [](D d, N n) { return d.insert(n[0], n[1]); }},
    {"freeze:AXIS,INDEX", [](D d, N n) { return d.freeze(n[0], n[1]); }},
    {"slice:AXIS,BEGIN,END", [](D d, N n) { return d.slice(n[0], n[1], n[2]); }},
    {"offset:AXIS,LENGTH,AMOUNT", [](D d, N n) { return d.offset(n[0], n[1], n[2]); }},
    {"modulo:AXIS,LENGTH", [](D d, N n) { return d.modulo(n[0], n[1]); }},
    {"xor:BY_AXIS,AXIS", [](D d, N n) { return d.xor_with(n[0], n[1]); }},
    {"permute:AXIS...", [](D d, N n) { return d.permute(n); }},
};

Descriptor transformed(const Descriptor& lower, std::string_view text) {
  const std::size_t colon = text.find(':');
  for (const auto& [form, apply] : kTransforms) {
    if (split(form, ":").front() != text.substr(0, colon)) continue;
    if (colon == std::string_view::npos) reject("write it as {}", form);
    const std::size_t count = split(form, ",").size();
    return apply(lower, counted(integers(form, text.substr(colon + 1)), count,
                                form.ends_with("...") ? SIZE_MAX : count, "it", form));
  }
  reject("unknown transform; the transforms are\n{}", transform_forms());
}

// A question that is too large to decide must not cost the user the other answers.
template <class Ask>
void answer(Report& report, const std::string& key, Ask ask) {
  try {
    ask();
  } catch (const Unsupported& reason) {
    report.fact(key, {});
    report.fact(key + "_undecided", reason.what());
  }
}

void describe(Report& report, const Descriptor& descriptor) {
  report.fact("shape", descriptor.lengths());
  report.fact("span", descriptor.span());
  answer(report, "injective", [&] {
    const auto collision = descriptor.find_collision();
    report.fact("injective", !collision);
    if (collision) report.fact("same_offset", std::vector{collision->first, collision->second});
  });
  answer(report, "stays_inside", [&] {
    const auto overrun = descriptor.find_overrun();
    report.fact("stays_inside", !overrun);
    if (overrun) report.fact("overrun_at", *overrun);
  });
  answer(report, "widest_vectors", [&] {
    Index widths;
    for (std::int64_t axis = 0; axis < std::ssize(descriptor.lengths()); ++axis)
      widths.push_back(descriptor.widest_vector(axis));
    report.fact("widest_vectors", widths);
  });
}

}  // namespace

std::string transform_forms() {
  std::string text;
  for (const TransformSyntax& each : kTransforms)
    text.append(text.empty() ? "  " : "\n  ").append(each.form);
  return text;
}

bool show(const DescriptorRequest& request, const CommonOptions&, const Output& output) {
  const Index lengths = shape("the lengths", request.lengths);
  Descriptor descriptor =
      request.strides.empty()
          ? Descriptor::packed(lengths)
          : Descriptor::strided(lengths, integers("--strides", request.strides));
  for (const std::string& text : request.transforms)
    descriptor = about(text, [&] { return transformed(descriptor, text); });

  Report report(output);
  describe(report, descriptor);
  Table table{"offsets", {"element", "offset"}};
  const auto add = [&](const Index& element) {
    const auto offset = descriptor.offset_of(element);
    table.add({element, offset ? Value(*offset) : Value()});
  };
  if (!request.element.empty()) {
    add(integers("--element", request.element));
  } else if (output.json && output.all) {
    Index element(descriptor.lengths().size());
    do add(element);
    while (layout::advance(element, descriptor.lengths()));
  } else {
    report.map(
        {"offset of each element (- is invalid)", descriptor.lengths(), [&](const Index& element) {
           const auto offset = descriptor.offset_of(element);
           return offset ? std::to_string(*offset) : "-";
         }});
  }
  if (!table.rows.empty()) report.table(std::move(table));
  report.print();
  return true;
}

}  // namespace wavecheck::cli::show
