wavecheck_library(differential
  SOURCES campaign.cpp execution.cpp generator.cpp grammar.cpp kernel.cpp values.cpp
  PUBLIC fmt::fmt wavecheck::runtime wavecheck::toolchain
  PRIVATE ${CMAKE_DL_LIBS})
target_compile_definitions(wavecheck_differential PRIVATE
  WAVECHECK_HIP_CLANG="${WAVECHECK_HIP_CLANG}"
  WAVECHECK_PRELUDE_DIR="${CMAKE_CURRENT_SOURCE_DIR}/prelude")

add_executable(differential main.cpp)
wavecheck_configure(differential)
target_link_libraries(differential PRIVATE CLI11::CLI11 wavecheck::differential)

# Nearly all of the time is the compiler's.
target_compile_options(wavecheck_differential PRIVATE -O0)
target_compile_options(differential PRIVATE -O0)

wavecheck_tests(differential
  SOURCES differential_test.cpp math_library_test.cpp
  LIBRARIES wavecheck::differential)
