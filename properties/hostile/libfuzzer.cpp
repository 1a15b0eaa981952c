// libFuzzer's entry points; ci/libfuzzer runs them. $WAVECHECK_SUBJECT names the subject, whose
// good inputs are first written to the folder $WAVECHECK_CORPUS, if that is set.
#include <algorithm>
#include <cstdint>
#include <cstdlib>
#include <stdexcept>

#include "properties/hostile/subjects.hpp"
#include "toolchain/files.hpp"

namespace {
const wavecheck::hostile::Subject* subject = nullptr;
}

extern "C" int LLVMFuzzerInitialize(int* /*count*/, char*** /*arguments*/) {
  using namespace wavecheck;
  const char* name = std::getenv("WAVECHECK_SUBJECT");
  const auto subjects = hostile::all_subjects();
  const auto found =
      std::ranges::find(subjects, name != nullptr ? name : "", &hostile::Subject::name);
  if (found == subjects.end()) throw std::invalid_argument("WAVECHECK_SUBJECT names no subject");
  subject = &*found;
  if (const char* corpus = std::getenv("WAVECHECK_CORPUS"))
    for (std::size_t number = 0; const std::string& input : subject->good_inputs())
      toolchain::write_file(std::filesystem::path(corpus) / std::to_string(++number), input);
  return 0;
}

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* bytes, std::size_t size) {
  static_cast<void>(subject->accepts({reinterpret_cast<const char*>(bytes), size}));
  return 0;
}
