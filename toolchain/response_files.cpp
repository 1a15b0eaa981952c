#include "toolchain/response_files.hpp"

#include <cctype>
#include <cstddef>
#include <filesystem>
#include <system_error>
#include <utility>

#include "toolchain/files.hpp"

namespace wavecheck::toolchain {
namespace {

using Words = std::vector<std::string>;

Words words_of(const std::string& text) {
  Words words;
  std::string word;
  char quote = 0;
  for (std::size_t i = text.starts_with("\xef\xbb\xbf") ? 3 : 0; i < text.size(); ++i) {
    const char letter = text[i];
    if (letter == '\\' && i + 1 < text.size()) {
      word += text[++i];
    } else if (quote != 0 ? letter == quote : letter == '"' || letter == '\'') {
      quote = quote != 0 ? '\0' : letter;
    } else if (quote != 0 || std::isspace(static_cast<unsigned char>(letter)) == 0) {
      word += letter;
    } else if (!word.empty()) {
      words.push_back(std::exchange(word, {}));
    }
  }
  if (!word.empty()) words.push_back(word);
  return words;
}

void expand(const Words& arguments, int depth, Words& all) {
  for (const std::string& argument : arguments) {
    std::error_code absent;
    if (depth < 8 && argument.starts_with('@') &&
        std::filesystem::is_regular_file(argument.substr(1), absent))
      expand(words_of(read_file(argument.substr(1))), depth + 1, all);
    else
      all.push_back(argument);
  }
}

}  // namespace

Words with_response_files(const Words& arguments) {
  Words all;
  expand(arguments, 0, all);
  return all;
}

}  // namespace wavecheck::toolchain
