#include <CLI/CLI.hpp>
#include <cstdio>
#include <exception>

#include "cli/commands.hpp"
#include "model/target/unsupported.hpp"

namespace wavecheck::cli {
namespace {

int run_command(int argc, char** argv) {
  CLI::App app("Tests AMD GPU kernels without a GPU.", "wavecheck");
  app.set_version_flag("--version", WAVECHECK_VERSION);
  app.require_subcommand(1);
  int status = kClean;

  try {
    app.parse(argc, argv);
  } catch (const CLI::ParseError& error) {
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
