#include "cli/misspelling.hpp"

#include <fmt/core.h>
#include <llvm/ADT/StringRef.h>

#include <algorithm>
#include <filesystem>
#include <stdexcept>

#include "model/finding/text.hpp"

namespace wavecheck::cli {
namespace {

// Empty if none is near. A word may be cut short, or have a third of its letters wrong.
std::string nearest(llvm::StringRef word, const std::vector<std::string>& known) {
  const llvm::StringRef letters = word.ltrim('-');
  std::string best;
  std::size_t least = std::max<std::size_t>(letters.size() / 3, 1) + 1;
  for (const std::string& name : known) {
    const llvm::StringRef other = llvm::StringRef(name).ltrim('-');
    const bool is_start = letters.size() >= 3 && other.starts_with(letters);
    const bool is_swap = std::ranges::is_permutation(letters, other);
    const std::size_t distance =
        std::min(letters.edit_distance_insensitive(other), is_start || is_swap ? 1U : ~0U);
    if (distance < least) std::tie(best, least) = std::pair(name, distance);
  }
  return best;
}

std::vector<std::string> options_of(const CLI::App& command) {
  std::vector<std::string> names;
  for (const CLI::Option* option : command.get_options())
    for (const std::string& name : option->get_lnames()) names.push_back("--" + name);
  return names;
}

std::vector<std::string> commands_of(const CLI::App& command) {
  std::vector<std::string> names;
  if (command.get_parent() == nullptr) names.emplace_back("help");
  for (const CLI::App* each : command.get_subcommands({})) names.push_back(each->get_name());
  return names;
}

[[noreturn]] void refuse(std::string_view what, const std::string& word, const std::string& meant,
                         const std::string& path) {
  throw std::invalid_argument(finding::printable(
      fmt::format("unknown {} '{}'; {}", what, word,
                  meant.empty() ? fmt::format("`wavecheck help{}` lists them", path)
                                : fmt::format("did you mean '{}'?", meant))));
}

}  // namespace

void refuse_unknown_words(const CLI::App& app) {
  std::string path;
  const CLI::App* command = &app;
  while (!command->get_subcommands().empty()) {
    command = command->get_subcommands().front();
    path += " " + command->get_name();
  }
  for (const std::string& word : command->remaining()) {
    if (word == "--") continue;
    if (word.starts_with('-')) {
      const std::string option = word.substr(0, word.find('='));
      refuse("option", option, nearest(option, options_of(*command)), path);
    }
    if (command->get_subcommands({}).empty()) continue;
    std::error_code error;
    const bool is_program = command == &app && std::filesystem::is_regular_file(word, error);
    refuse("command", word, is_program ? "run " + word : nearest(word, commands_of(*command)),
           path);
  }
}

}  // namespace wavecheck::cli
