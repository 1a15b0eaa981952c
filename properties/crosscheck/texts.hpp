// Reads a summary, and edits results.
#pragma once

#include <sstream>
#include <string>

namespace wavecheck::test {

// A family's row of the summary: its cases, those that agree, the card's, the model's and the
// kernel's disagreements, and those that were not run.
inline std::string counts_of(const std::string& family, const std::string& summary) {
  std::istringstream lines(summary);
  for (std::string line; std::getline(lines, line);) {
    std::istringstream cells(line);
    std::string name, configs, counts;
    if (!(cells >> name >> configs) || name != family) continue;
    for (std::string cell; cells >> cell;) counts += (counts.empty() ? "" : " ") + cell;
    return counts;
  }
  return "no row";
}

// Changes the first byte that the first case of the family wrote.
inline std::string with_wrong_byte(std::string text, const std::string& family) {
  const std::size_t changes = text.find("[[", text.find(R"("family":")" + family));
  char& digit = text.at(text.find('"', changes) + 1);
  digit = digit == 'A' ? 'B' : 'A';
  return text;
}

}  // namespace wavecheck::test
