#include "cli/debug/console.hpp"

#include <dlfcn.h>
#include <fmt/core.h>
#include <unistd.h>

#include <csignal>
#include <iostream>
#include <memory>
#include <sstream>

#include "cli/debug/interpreter.hpp"
#include "model/saved/launch_file.hpp"

namespace wavecheck::cli::debug {
namespace {

// False if it quits.
bool run_script(Navigator& navigator, std::istream& script, const std::string& name) {
  std::string line;
  for (int number = 1; std::getline(script, line); ++number) {
    if (number == 1 && line.starts_with("\xef\xbb\xbf")) line.erase(0, 3);
    try {
      if (!interpret(navigator, line)) return false;
    } catch (const std::invalid_argument& error) {
      std::fflush(stdout);
      throw std::invalid_argument(
          name.empty() ? error.what() : fmt::format("{}:{}: {}", name, number, error.what()));
    }
    std::fflush(stdout);
  }
  return true;
}

// An empty line repeats the last, as in gdb.
void converse(Navigator& navigator) {
  // It is loaded only now, so that no other command needs it on the machine.
  void* const editor = dlopen("libedit.so.2", RTLD_LAZY);
  if (editor == nullptr)
    throw std::runtime_error(
        "debugging at a terminal needs libedit.so.2, from the package libedit2");
  const auto readline = reinterpret_cast<char* (*)(const char*)>(dlsym(editor, "readline"));
  const auto add_history = reinterpret_cast<int (*)(const char*)>(dlsym(editor, "add_history"));

  std::signal(SIGINT, [](int) { Navigator::is_interrupted = true; });
  navigator.print_position();
  for (std::string last;;) {
    std::fflush(stdout);
    Navigator::is_interrupted = false;
    const std::unique_ptr<char, void (*)(void*)> line(readline("(wavecheck) "), std::free);
    // Ctrl-C drops what has been typed; only Ctrl-D leaves.
    if (!line && Navigator::is_interrupted) {
      fmt::print("\nQuit\n");
      continue;
    }
    if (!line) return fmt::print("\n");
    if (*line != '\0') add_history((last = line.get()).c_str());
    try {
      if (!interpret(navigator, last)) return;
    } catch (const std::invalid_argument& error) {
      fmt::print("{}\n", error.what());
    }
  }
}

}  // namespace

void debug_launch(const std::string& path, const runtime::Device::Options& options,
                  const std::vector<Script>& scripts, bool is_batch) {
  const saved::Launch launch = saved::load_launch(path);
  Navigator navigator(launch, options);
  for (const Script& script : scripts) {
    std::istringstream text(script.text);
    if (!run_script(navigator, text, script.name)) return;
  }
  if (is_batch) return;
  if (isatty(STDIN_FILENO) != 0)
    converse(navigator);
  else
    run_script(navigator, std::cin, "<stdin>");
}

}  // namespace wavecheck::cli::debug
