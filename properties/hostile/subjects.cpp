#include "properties/hostile/subjects.hpp"

#include <array>

#include "model/runtime/error.hpp"
#include "model/target/unsupported.hpp"

namespace wavecheck::hostile {

bool Subject::accepts(std::string_view input) const {
  try {
    consume(input);
    return true;
  } catch (const std::invalid_argument&) {
    return false;
  } catch (const Unsupported&) {
    return false;
  } catch (const runtime::KernelAborted&) {
    return false;
  }
}

std::span<const Subject> all_subjects() {
  static const std::array subjects{instruction_text(), encodings(),     machine_code(),
                                   code_objects(),     config_spaces(), saved_cases(),
                                   results(),          launch_files()};
  return subjects;
}

}  // namespace wavecheck::hostile
