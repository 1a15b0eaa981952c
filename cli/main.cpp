#include <CLI/CLI.hpp>
#include <algorithm>
#include <cstdio>
#include <exception>
#include <optional>

#include "cli/cc.hpp"
#include "cli/commands.hpp"
#include "cli/misspelling.hpp"
#include "model/target/unsupported.hpp"
#include "toolchain/descendants.hpp"

namespace wavecheck::cli {
namespace {

int run_command(int argc, char** argv) {
  CLI::App app("Tests AMD GPU kernels without a GPU.", "wavecheck");
  app.set_version_flag("--version", version_text());
  app.require_subcommand(1);
  app.footer(
      "`wavecheck help COMMAND` has the options of each.\n\nExample:\n"
      "  wavecheck cc --offload-arch=gfx942 -O2 -g gemm_test.hip -o gemm_test\n"
      "  wavecheck run -- ./gemm_test");
  int status = kClean;
  std::vector<std::string> passed_on;
  add_run_command(app, passed_on, status);
  add_verify_command(app, status);
  add_validate_command(app);
  add_fuzz_command(app, passed_on, status);
  add_replay_command(app, status);
  add_why_command(app);
  add_debug_command(app);
  add_record_command(app, passed_on, status);
  add_crosscheck_command(app, status);
  add_lint_command(app, status);
  add_isa_command(app, status);
  app.add_subcommand("cc", "Compile and link HIP; takes clang's arguments")
      ->footer(
          "Kernels get checks of their arrays' bounds; --exact-code leaves those out.\n\n"
          "Example: wavecheck cc --offload-arch=gfx942 -O2 -g gemm_test.hip -o gemm_test")
      ->callback([&] { status = compile(passed_on); });
  add_show_command(app, status);

  // `help show banks` is `show banks --help`.
  std::string option = "--help";
  if (argc > 1 && argv[1] == std::string_view("help")) {
    std::rotate(argv + 1, argv + 2, argv + argc);
    argv[argc - 1] = option.data();
  }
  // CLI11 has no long option with one dash, as gdb's is.
  std::string execute = "--ex";
  if (argc > 1 && argv[1] == std::string_view("debug"))
    std::replace_if(
        argv + 2, argv + argc, [](std::string_view word) { return word == "-ex"; }, execute.data());
  // `cc` may become the compiler, which a guard would take for its own end.
  std::optional<toolchain::DescendantGuard> guard;
  if (argc > 1 && argv[1] != std::string_view("cc")) guard.emplace();

  try {
    const int own = count_own_arguments(app, argc, argv);
    passed_on.assign(argv + own, argv + argc);
    app.parse(own, argv);
  } catch (const CLI::ParseError& error) {
    refuse_unknown_words(app);
    return app.exit(error) == 0 ? kClean : kBadInput;
  }
  return status;
}

}  // namespace
}  // namespace wavecheck::cli

int main(int argc, char** argv) {
  try {
    return wavecheck::cli::run_command(argc, argv);
  } catch (const wavecheck::Unsupported& error) {
    std::fprintf(stderr, "wavecheck: unsupported: %s\n", error.what());
    return wavecheck::cli::kUnsupported;
  } catch (const std::exception& error) {
    std::fprintf(stderr, "wavecheck: error: %s\n", error.what());
    return wavecheck::cli::kBadInput;
  }
}
