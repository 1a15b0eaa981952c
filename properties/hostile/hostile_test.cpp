// A short, seeded form of what ci/libfuzzer does at length.
#include <random>

#include "properties/hostile/subjects.hpp"
#include "properties/support/catch.hpp"

namespace wavecheck::hostile {
namespace {

TEST_CASE("damaged input is taken or refused, and never does harm") {
  constexpr int kTrials = 200;
  for (const Subject& subject : all_subjects()) {
    const Inputs inputs = subject.good_inputs();
    std::mt19937 random(1);
    int taken = 0;
    for (int trial = 0; trial < kTrials; ++trial) {
      INFO(subject.name << ", trial " << trial);
      std::string input = inputs[random() % inputs.size()];
      if (trial % 4 == 0) taken += subject.accepts(input) ? 1 : 0;
      char& byte = input[random() % input.size()];
      byte = static_cast<char>(byte ^ 1 << random() % 8);
      if (trial % 8 == 1) input.resize(random() % input.size());
      CHECK_NOTHROW(subject.accepts(input));
    }
    // Or else the damage would not get far. A sample instruction may well trap or jump away.
    INFO(subject.name);
    CHECK(taken > kTrials / 4 * 3 / 4);
  }
}

}  // namespace
}  // namespace wavecheck::hostile
