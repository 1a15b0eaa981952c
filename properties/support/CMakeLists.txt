find_package(LibLZMA REQUIRED)
wavecheck_library(test_support
  SOURCES main.cpp oracles.cpp
  PUBLIC Catch2::Catch2 rapidcheck
  PRIVATE LibLZMA::LibLZMA)
target_compile_options(wavecheck_test_support PRIVATE -O0)
