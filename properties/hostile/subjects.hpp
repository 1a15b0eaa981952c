// What must withstand any bytes: the parsers that we wrote, and the model running damaged code.
#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace wavecheck::hostile {

using Inputs = std::vector<std::string>;

struct Subject {
  std::string_view name;
  Inputs (*good_inputs)();
  void (*consume)(std::string_view input);

  // False if the input is refused with one of the errors that the product reports. Any other
  // exception is a fault, and escapes.
  [[nodiscard]] bool accepts(std::string_view input) const;
};

Subject instruction_text();
Subject encodings();
Subject machine_code();
Subject code_objects();
Subject config_spaces();
Subject saved_cases();
Subject results();
Subject launch_files();

std::span<const Subject> all_subjects();

}  // namespace wavecheck::hostile
