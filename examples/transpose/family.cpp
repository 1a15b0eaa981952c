#include "family.hpp"

#include <fstream>
#include <sstream>

namespace {

using namespace wavecheck::harness;

struct Arguments {
  std::uint64_t in, out;
  std::uint32_t rows, columns;
};

enum BufferIndex : std::size_t { in_buffer, out_buffer };

std::uint32_t number_in(const Settings& settings, std::string_view name) {
  return static_cast<std::uint32_t>(settings.integer(name));
}

// Several configs are compiled as one file, so each has a name of its own.
std::string kernel_name(const Config& config) {
  return "transpose_" + to_text(config.integer("tile")) + "_" + to_text(config.integer("pass"));
}

std::string text(const Config& config, const Machine& /*machine*/) {
  std::ostringstream source;
  source << "#include \"transpose.hpp\"\n"
         << "extern \"C\" __global__ void " << kernel_name(config)
         << "(const float* in, float* out, unsigned rows, unsigned columns) {\n"
         << "  transpose_tile<" << config.integer("tile") << ", " << config.integer("pass")
         << ">(in, out, rows, columns);\n}\n";
  return source.str();
}

std::optional<Refusal> refusal(const Config& config, const Machine& /*machine*/) {
  const std::int64_t threads = config.integer("tile") * config.integer("pass");
  if (threads > 1024) return Refusal{"block_size", to_text(threads) + " threads are over 1024"};
  return std::nullopt;
}

// Sizes crowd around the multiples of the tile, and a failure shrinks toward 1 x 1.
ProblemSpace problems(const Config& config, const Machine& /*machine*/) {
  const std::int64_t tile = config.integer("tile");
  return {{{"rows", 1, 3 * tile, tile}, {"columns", 1, 3 * tile, tile}}};
}

Tensor matrix(std::int64_t rows, std::int64_t columns) {
  return {wavecheck::number::kFp32, {rows, columns}, {columns, 1}};
}

Job job(const Case& tested) {
  const std::uint32_t rows = number_in(tested.problem, "rows"),
                      columns = number_in(tested.problem, "columns"),
                      tile = number_in(tested.config, "tile");
  const Tensor in = matrix(rows, columns);
  Buffer input = make_buffer("in", in, 0);
  write_codes(input, in, generate_data(in, Data::fractions, 1));
  constexpr std::uint64_t kNan = 0x7fc00000;  // so that a missed store shows
  const Launch launch{
      .kernel = kernel_name(tested.config),
      .workgroups = {(columns + tile - 1) / tile, (rows + tile - 1) / tile, 1},
      .threads = {tile, number_in(tested.config, "pass"), 1},
      .arguments = bytes_of(Arguments{0, 0, rows, columns}),
      .pointers = {{offsetof(Arguments, in), in_buffer}, {offsetof(Arguments, out), out_buffer}}};
  return {.text = text(tested.config, *tested.machine),
          .buffers = {input, make_buffer("out", matrix(columns, rows), kNan)},
          .launches = {launch}};
}

// The reference: the input, read with its axes exchanged.
std::vector<Expectation> expectations(const Case& tested, const Job& job) {
  const std::int64_t rows = tested.problem.integer("rows"),
                     columns = tested.problem.integer("columns");
  const Tensor exchanged{wavecheck::number::kFp32, {columns, rows}, {1, columns}};
  return {{.buffer = out_buffer,
           .tensor = matrix(columns, rows),
           .values = read_values(job.buffers[in_buffer], exchanged)}};
}

}  // namespace

Family transpose_family() {
  std::ostringstream header;
  header << std::ifstream(KERNEL_DIRECTORY "/transpose.hpp").rdbuf();
  return {.name = "transpose",
          .headers = {{"transpose.hpp", header.str()}},
          .space = {{"tile", {16, 32, 64}}, {"pass", {4, 8, 32}}},
          .budget = {.configs = 3, .cases = 60},
          .refusal = refusal,
          .text = text,
          .problems = problems,
          .job = job,
          .expectations = expectations};
}
