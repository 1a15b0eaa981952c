#define CATCH_CONFIG_RUNNER
#include <cstdio>
#include <exception>

#include "properties/support/catch.hpp"
#include "properties/support/oracles.hpp"

int main(int argc, char** argv) try {
  constexpr int kSkipStatus = 77;  // CTest's SKIP_RETURN_CODE
  const int status = Catch::Session().run(argc, argv);
  return status == 0 && wavecheck::test::any_skipped() ? kSkipStatus : status != 0;
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
