#include <CLI/Config.hpp>
#include <CLI/Formatter.hpp>
#include <memory>

#include "cli/commands.hpp"
#include "cli/isa_table.hpp"

namespace wavecheck::cli {

void add_isa_command(CLI::App& app, int& status) {
  CLI::App* command = app.add_subcommand(
      "isa", "List how well the model executes the instructions of a target, or of a file");
  const auto request = std::make_shared<IsaRequest>();
  command->add_option("--arch", request->arch,
                      "The target (default: one that FILE was built for, or else gfx942)");
  command->add_option("FILE", request->file,
                      "A program, shared library, object file, offload bundle or code object");
  command->footer("Example: wavecheck isa --arch gfx942 ./my_test");
  command->callback(
      [request, &status] { status = print_isa_table(*request) ? kClean : kUnsupported; });
}

}  // namespace wavecheck::cli
