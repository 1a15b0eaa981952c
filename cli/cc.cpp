#include "cli/cc.hpp"

#include <unistd.h>

#include <algorithm>
#include <cstdio>
#include <stdexcept>

#include "model/target/target.hpp"
#include "toolchain/bounds_checks.hpp"
#include "toolchain/compiler.hpp"
#include "toolchain/descendants.hpp"
#include "toolchain/files.hpp"

namespace wavecheck::cli {
namespace {

// Its diagnostics are held back, so that those of a try that is repeated are never seen.
toolchain::Captured try_compiler(std::vector<std::string> arguments) {
  if (isatty(STDERR_FILENO) != 0) arguments.insert(arguments.begin(), "-fcolor-diagnostics");
  const toolchain::TemporaryDirectory directory;
  const std::filesystem::path errors = directory.path() / "errors";
  const toolchain::Process compiler(toolchain::compiler_command(arguments), {.errors = errors});
  const int status = compiler.wait().status;
  return {.status = status, .errors = toolchain::read_file(errors)};
}

// A source on standard input cannot be read twice.
bool can_be_repeated(const std::vector<std::string>& arguments) {
  for (std::size_t i = 0; i < arguments.size(); ++i)
    if ((arguments[i] == "-" && (i == 0 || arguments[i - 1] != "-o")) ||
        arguments[i] == "/dev/stdin")
      return false;
  return true;
}

// A line to add if clang knows no such processor.
std::string advice_on_target(const std::string& errors) {
  constexpr std::string_view kRefusal = "unsupported HIP gpu architecture: ";
  const std::size_t at = errors.find(kRefusal);
  if (at == std::string::npos) return "";
  const std::size_t start = at + kRefusal.size();
  const std::string name = errors.substr(start, errors.find_first_of("\n\x1b", start) - start);
  return "wavecheck: note: " + unknown_target_advice(name) + "\n";
}

}  // namespace

int compile(const std::vector<std::string>& arguments) {
  if (arguments.empty())
    throw std::invalid_argument("cc needs arguments; see `wavecheck cc --help`");
  if (std::ranges::count(arguments, toolchain::kExactCode) != 0 || !can_be_repeated(arguments))
    toolchain::execute(toolchain::compiler_command(arguments));

  const toolchain::DescendantGuard guard;
  std::vector<std::string> exact = arguments;
  exact.insert(exact.begin(), toolchain::kExactCode);
  // Those who ask for the temporary files want to read the code that they ship.
  toolchain::Captured ran;
  if (std::ranges::any_of(arguments, toolchain::saves_temporaries)) ran = try_compiler(exact);
  if (ran.status == 0) ran = try_compiler(arguments);
  if (ran.status != 0 && toolchain::checks_may_have_caused(ran.errors)) {
    ran = try_compiler(exact);
    if (ran.status == 0) ran.errors += toolchain::kBuiltWithoutChecks;
  }
  if (ran.status != 0) ran.errors += advice_on_target(ran.errors);
  std::fwrite(ran.errors.data(), 1, ran.errors.size(), stderr);
  return ran.status;
}

}  // namespace wavecheck::cli
