// `wavecheck show`: the options of each subcommand. The answers are made in cli/show/.
#include <CLI/CLI.hpp>
#include <memory>

#include "cli/commands.hpp"
#include "cli/show/launch.hpp"
#include "cli/show/requests.hpp"

namespace wavecheck::cli {
namespace {

constexpr const char* kSources = R"(A distribution is one of:
  FILE, or - for standard input   JSON, C++ source or a compiler's message; where it holds
                                  several encodings, append #NAME or #NUMBER
  'tile_distribution_encoding<sequence<>, ...>'
  INSTRUCTION:OPERAND             such as v_mfma_f32_32x32x8_f16:a
)";

// A subcommand's parser, and the values that it fills.
template <class Request>
struct Subcommand {
  static Subcommand& add(CLI::App& parent, int& status, const char* name, const char* description,
                         const std::string& footer) {
    const auto self = std::make_shared<Subcommand>();
    self->app = parent.add_subcommand(name, description);
    self->app->footer(footer);
    self->app->callback([self, &status] {
      status = show::show(self->request, self->common, self->output) ? kClean : kPropertyFailed;
    });
    self->app->add_flag("--json", self->output.json, "Print one JSON object");
    self->app->add_flag("--all", self->output.all, "Print the whole of a long table");
    return *self;
  }

  CLI::Option* option(const char* name, std::string& value, const char* form,
                      const char* help) const {
    return app->add_option(name, value, help)->type_name(form)->check([](const std::string& text) {
      return text.empty() ? "the value is empty" : "";
    });
  }
  void add_arch(const char* help = "The target (default gfx942)") {
    option("--arch", common.arch, "TARGET", help);
  }
  CLI::Option* add_svg() { return option("--svg", output.svg, "FILE", "Draw a picture"); }
  void add_definitions() {
    app->add_option("-D,--define", common.definitions, "The value of a name in pasted code")
        ->type_name("NAME=VALUE")
        ->allow_extra_args(false);
  }

  CLI::App* app = nullptr;
  Request request;
  show::CommonOptions common;
  show::Output output;
};

void add_distribution(CLI::App& parent, int& status) {
  auto& command = Subcommand<show::DistributionRequest>::add(
      parent, status, "distribution", "Which thread holds which element of a tile",
      std::string(kSources) + R"(
Examples:
  wavecheck show distribution policy.hpp#2 -D kMPerBlock=128 --svg tile.svg
  wavecheck show distribution v_mfma_f32_32x32x8_f16:c --element 21,5)");
  auto& request = command.request;
  command.option("distribution", request.source, "", "See below")->required();
  command.add_svg();
  command.add_arch();
  command.add_definitions();
  command.option("--element", request.element, "X0,X1,...", "List the holders of one element")
      ->excludes(
          command.option("--thread", request.thread, "N", "List the elements of one thread"));
  command.option("--embed", request.embed, "DISTRIBUTION", "Make each element a tile of this one");
  command.option("--reduce", request.reduce, "AXIS,...", "Then reduce along these axes");
  command.app->add_flag("--transpose", request.transpose, "Then exchange the two axes");
  command.option("--same-as", request.same_as, "DISTRIBUTION", "Compare; status 1 if they differ");
}

void add_descriptor(CLI::App& parent, int& status) {
  auto& command = Subcommand<show::DescriptorRequest>::add(
      parent, status, "descriptor", "A tensor's offsets after a chain of transforms",
      "A transform puts its new axes in the place of the old. The transforms are\n" +
          show::transform_forms() + R"(

Example (the windows of a 3-tap convolution with stride 2):
  wavecheck show descriptor 9 pad:0,1,1 embed:0,5,2,3,1)");
  auto& request = command.request;
  command.option("lengths", request.lengths, "AxBx...", "The tensor in memory")->required();
  command.app->add_option("transforms", request.transforms, "From the memory upward")
      ->type_name("");
  command.option("--strides", request.strides, "S0,S1,...",
                 "In elements (default packed, row-major)");
  command.option("--element", request.element, "X0,X1,...", "Print the offset of one element");
}

void add_swizzle(CLI::App& parent, int& status) {
  auto& command = Subcommand<show::SwizzleRequest>::add(
      parent, status, "swizzle", "The bank conflicts of a tile in LDS, and a layout without them",
      std::string(kSources) +
          R"(  row-wise[:N]                    lanes take consecutive vectors of N elements along a row
  column-wise[:N]                 lanes take a vector of N elements from consecutive rows
It is repeated over the tile. N is 16 bytes' worth unless given.

Examples:
  wavecheck show swizzle 128x64 --read v_mfma_f32_16x16x16_f16:a --search
  wavecheck show swizzle 32x32 --dtype fp32 --write row-wise:1 --read column-wise:1 --pad 1)");
  auto& request = command.request;
  command.option("tile", request.tile, "ROWSxCOLUMNS", "In elements; rows are contiguous")
      ->required();
  command.add_svg();
  command.add_arch();
  command.add_definitions();
  command.option("--dtype", request.dtype, "FORMAT", "The elements (default fp16)");
  command.option("--write", request.write, "DISTRIBUTION",
                 "How the tile is written (default row-wise)");
  command.option("--read", request.read, "DISTRIBUTION", "How it is read (default column-wise)");
  command.app->add_flag("--transpose-write", request.transpose_write,
                        "Exchange the axes of --write");
  command.app->add_flag("--transpose-read", request.transpose_read, "Exchange the axes of --read");
  command.option("--max-bytes", request.max_bytes, "N",
                 "The widest access of one lane (default 16)");
  command.app
      ->add_flag("--search", request.search, "Find the best layout; status 1 if it has conflicts")
      ->excludes(command.option("--xor", request.xor_swizzle, "VECTOR,ROWS_PER_PHASE,PHASES",
                                "XOR each vector's index with row / ROWS_PER_PHASE % PHASES"))
      ->excludes(
          command.option("--pad", request.pad, "ELEMENTS[,EVERY_ROWS]", "Leave a gap after rows"));
}

void add_grid(CLI::App& parent, int& status) {
  auto& command = Subcommand<show::GridRequest>::add(
      parent, status, "grid", "Which workgroup and chiplet computes which tile",
      R"(--remap takes assignments in C or Triton that set pid_m and pid_n, or one expression for a
row-major tile number. It may use pid, num_pid_m, num_pid_n, wgm, num_xcds and chunk.
The status is 1 if some tile is missed.

Examples:
  wavecheck show grid 32x32 --wgm 4 --chunk 16 --svg grid.svg
  wavecheck show grid 16x16 --check --remap 'pid % 8 * (num_pid_m * num_pid_n / 8) + pid / 8')");
  auto& request = command.request;
  command.option("grid", request.grid, "ROWSxCOLUMNS", "In tiles")->required();
  command.add_svg();
  command.add_arch("Take the number of chiplets from this target");
  command.add_definitions();
  command.option("--wgm", request.wgm, "N", "Rows in a band of the super-tile order (default 8)");
  command.option("--chiplets,--xcds", request.chiplets, "N", "Chiplets (default 8)");
  command.option("--chunk", request.chunk, "N", "Consecutive ids for each chiplet (default 64)");
  command.option("--remap", request.remap, "CODE", "Your own remap, in place of the built-in one");
  CLI::Option* const workgroup =
      command.option("--workgroup", request.workgroup, "N", "Print the tile of one workgroup");
  command.app->add_flag("--check", request.check, "Find the smallest failing grid up to this one")
      ->excludes(workgroup)
      ->excludes(
          command.option("--tile", request.tile, "ROW,COLUMN", "Print the workgroup of one tile")
              ->excludes(workgroup));
}

void add_matrix(CLI::App& parent, int& status) {
  auto& command = Subcommand<show::MatrixRequest>::add(
      parent, status, "matrix", "The lane and register of each element of a matrix instruction",
      R"(Examples:
  wavecheck show matrix --arch gfx950
  wavecheck show matrix v_mfma_f32_32x32x8_f16 --operand d --element 21,5)");
  auto& request = command.request;
  CLI::Option* const instruction = command.option("instruction", request.instruction, "",
                                                  "A mnemonic or builtin; without one, lists them");
  command.add_svg()->needs(instruction);
  command.add_arch("The target (default gfx942, or the one that has the instruction)");
  command.option("--operand", request.operand, "a|b|c|d|index", "Only this operand")
      ->needs(instruction);
  command.option("--element", request.element, "[BLOCK,]ROW,COLUMN", "Find one element")
      ->needs(instruction);
  command.option("--lane", request.lane, "N", "List the elements of one lane")->needs(instruction);
  command.option("--formats", request.formats, "A[,B]", "For f8f6f4: fp8, bf8, fp6, bf6 or fp4")
      ->needs(instruction);
  command.option("--wave-size", request.wave_size, "32|64", "On RDNA")->needs(instruction);
  command
      .option("--index-key", request.index_key, "N", "Of a sparse instruction: abid or index_key")
      ->needs(instruction);
}

void add_tdm(CLI::App& parent, int& status) {
  auto& command = Subcommand<show::TdmRequest>::add(
      parent, status, "tdm", "Explain, build or edit a gfx1250 TDM descriptor",
      R"(--all lists every field. Dimension 0 is the fastest. The status is 1 for an invalid descriptor.

Examples:
  wavecheck show tdm 1 0 0x1000 0x80000000 0x10000 0x400000 0x200000 0x100000 8 64 0 0
  wavecheck show tdm --set tile_dim0=16 --set tensor_dim0=10 --set data_size=2 --runs load)");
  auto& request = command.request;
  command.app
      ->add_option("dwords", request.words,
                   "12 (groups 0 and 1) or 20; without them, starts from the defaults")
      ->type_name("");
  command.app->add_flag("--hex", request.hex, "The dwords are hexadecimal even without 0x");
  command.app->add_option("--set", request.settings, "Change one field, by its raw value")
      ->type_name("FIELD=VALUE")
      ->allow_extra_args(false);
  command.option("--runs", request.runs, "load|store", "List the bytes that the transfer moves");
}

void add_launch(CLI::App& parent, int& status) {
  auto& command = Subcommand<show::LaunchRequest>::add(
      parent, status, "launch",
      "Who wrote or read each element in a saved launch, or its LDS banks",
      std::string(kSources) + R"(Without --tile, the tile is what the first workgroup touches.

Examples:
  wavecheck show launch 0001-gemm.launch arg2 --tile 128x128 --stride 1024 --svg c.svg
  wavecheck show launch 0001-gemm.launch lds --line gemm.hip:40)");
  auto& request = command.request;
  command.option("file", request.file, "", "A *.launch")->required();
  command.option("buffer", request.buffer, "", "argN, a buffer as findings name it, or lds")
      ->required();
  command.add_svg();
  command.add_definitions();
  command.option("--tile,--shape", request.tile, "ROWSxCOLUMNS",
                 "In elements; rows are contiguous");
  command.option("--stride", request.stride, "N",
                 "Elements from one row to the next (default: as seen)");
  command.option("--at", request.at, "ROW,COLUMN", "The tile's first element (default 0,0)");
  command.option("--dtype", request.dtype, "FORMAT", "The elements (default: as written, or fp32)");
  command.app->add_flag("--reads", request.reads, "Show who read the elements, not who wrote them");
  command.option("--same-as", request.same_as, "DISTRIBUTION", "Compare; status 1 if they differ");
  command.option("--line", request.line, "[FILE:]LINE",
                 "For lds: whose banks to show (default: the worst)");
  command.app
      ->add_option("--library", request.libraries, "For lds: count code there with its callers")
      ->type_name("DIR")
      ->allow_extra_args(false);
}

}  // namespace

void add_show_command(CLI::App& app, int& status) {
  CLI::App& command = *app.add_subcommand("show", "Print or draw a layout");
  command.require_subcommand(0, 1);
  command.callback([&command] {
    if (command.get_subcommands().empty())
      throw CLI::RequiredError(
          "One of distribution, descriptor, swizzle, grid, matrix, tdm and launch");
  });
  command.footer(
      "Each subcommand's --help has more.\n\n"
      "Example: wavecheck show swizzle 128x64 --read v_mfma_f32_16x16x16_f16:a --search");
  for (const auto add :
       {add_distribution, add_descriptor, add_swizzle, add_grid, add_matrix, add_tdm, add_launch})
    add(command, status);
}

}  // namespace wavecheck::cli
