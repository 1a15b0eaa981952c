#include <algorithm>

#include "cli/show/arguments.hpp"
#include "cli/show/report.hpp"
#include "model/layout/tdm/tdm_transfer.hpp"

namespace wavecheck::cli::show {
namespace {

using namespace layout;

std::int64_t as_signed(std::uint64_t value) { return static_cast<std::int64_t>(value); }

// Takes an initialiser list or a debugger's dump as pasted, and negative dwords as `int` shows
// them.
TdmDescriptor from_words(const TdmRequest& request) {
  std::vector<std::uint32_t> words;
  for (const std::string& argument : request.words) {
    for (const std::string_view piece : split(argument, " \t\n,{}[]")) {
      if (piece.empty()) continue;
      const std::string subject = fmt::format("dword {}", words.size());
      const bool lacks_prefix = request.hex && !piece.starts_with("0x") && !piece.starts_with("0X");
      const std::int64_t word =
          integer(request.hex ? subject : subject + " (bare hexadecimal needs --hex)",
                  (lacks_prefix ? "0x" : "") + std::string(piece));
      if (word < INT32_MIN || word > UINT32_MAX)
        reject("{}: {} does not fit 32 bits", subject, piece);
      words.push_back(static_cast<std::uint32_t>(word));
    }
  }
  return request.words.empty() ? TdmDescriptor() : TdmDescriptor(words);
}

void apply(TdmDescriptor& descriptor, const std::vector<std::string>& settings) {
  // The mode decides which fields exist, so it is set first.
  for (const bool modes : {true, false}) {
    for (const std::string& setting : settings) {
      const auto [name, text] = assignment("--set", setting);
      if (modes != (name == tdm::kGatherMode.name || name == tdm::kGatherIndexSize.name ||
                    name == tdm::kIterateEnable.name))
        continue;
      const TdmField field = descriptor.field_named(name);
      const std::int64_t value = integer(name, text);
      if (value < 0) reject("{} cannot be negative", name);
      descriptor.set(field, static_cast<std::uint64_t>(value));
    }
  }
}

std::string hexadecimal(std::span<const std::uint32_t> words) {
  std::string text;
  for (const std::uint32_t word : words)
    text += fmt::format("{}{:#010x}", text.empty() ? "" : " ", word);
  return text;
}

Table fields_table(const TdmDescriptor& descriptor, bool with_zeros) {
  Table table{"fields", {"field", "group", "first_bit", "bits", "value", "hex", "meaning"}};
  for (const TdmField& field : descriptor.fields()) {
    const std::uint64_t value = descriptor.get(field);
    if (with_zeros || value != 0 || field == tdm::kCount || field == tdm::kDataSize ||
        field == tdm::kTileDim[0])
      table.add({std::string(field.name), field.group, field.first_bit, field.bits,
                 as_signed(value), fmt::format("{:#x}", value), descriptor.explain(field)});
  }
  return table;
}

void describe(Report& report, const TdmTransfer& transfer) {
  const auto first_dimensions = [&](const auto& values) {
    return Index(values.begin(), values.begin() + transfer.rank());
  };
  report.fact("element_bytes", as_signed(transfer.element_bytes));
  report.fact("tile_dims", first_dimensions(transfer.tile));
  report.fact("tensor_dims", first_dimensions(transfer.tensor));
  report.fact("strides", first_dimensions(transfer.strides));
  if (transfer.gather)
    report.fact("rows", Index(transfer.gather->rows.begin(), transfer.gather->rows.end()));
  const std::uint64_t end = lds_end(transfer, TdmDirection::load);
  report.fact("lds_end", as_signed(end));
  const std::uint32_t lds_bytes = target_named("gfx1250").lds_bytes;
  const Index bounds = first_dimensions(transfer.tensor);
  if (end == 0)
    report.fact("warning", "nothing is moved");
  else if (end > lds_bytes)
    report.fact("warning", fmt::format("a load runs past the {} bytes of LDS", lds_bytes));
  else if (std::ranges::count(bounds, 0) != 0)
    report.fact("warning", "a tensor_dim of 0 puts the whole tile out of bounds");
}

Table runs_table(const TdmTransfer& transfer, std::string_view direction) {
  if (direction != "load" && direction != "store")
    reject("--runs takes load or store, not '{}'", direction);
  Table table{"runs", {"global_address", "lds_address", "bytes", "in_bounds"}};
  for_each_run(transfer, direction == "load" ? TdmDirection::load : TdmDirection::store,
               [&](const TdmRun& run) {
                 table.add({fmt::format("{:#x}", run.global_address), as_signed(run.lds_address),
                            as_signed(run.bytes), run.in_bounds});
               });
  return table;
}

}  // namespace

bool show(const TdmRequest& request, const CommonOptions&, const Output& output) {
  TdmDescriptor descriptor = from_words(request);
  apply(descriptor, request.settings);

  Report report(output);
  const std::span<const std::uint32_t> words = descriptor.words();
  for (std::size_t group = 0; group + 1 < kTdmGroupStarts.size(); ++group)
    report.fact(fmt::format("group{}", group),
                hexadecimal(words.subspan(kTdmGroupStarts[group],
                                          kTdmGroupStarts[group + 1] - kTdmGroupStarts[group])));
  report.json_fact("words", Index(words.begin(), words.end()));
  const auto reserved = descriptor.reserved_bits();
  for (std::size_t word = 0; word < kTdmWords; ++word)
    if (reserved[word] != 0)
      report.fact(fmt::format("reserved_bits_in_dword_{}", word),
                  hexadecimal({&reserved[word], 1}));
  report.table(fields_table(descriptor, output.all || output.json));

  // A descriptor that makes no sense is still explained: that is when one needs it most.
  std::optional<TdmTransfer> transfer;
  try {
    transfer = decode(descriptor);
    describe(report, *transfer);
  } catch (const std::invalid_argument& error) {
    report.fact("fault", error.what());
    transfer.reset();
  }
  report.fact("valid", transfer.has_value());
  if (transfer && !request.runs.empty()) report.table(runs_table(*transfer, request.runs));
  report.print();
  return transfer.has_value();
}

}  // namespace wavecheck::cli::show
