set(archs gfx90a gfx942 gfx950 gfx1100 gfx1201 gfx1250 gfx908 gfx1030 gfx906)
wavecheck_hip_code_object(hostile_carrier SOURCE carrier.hip ARCHS ${archs} FLAGS -O2)
wavecheck_hip_code_object(hostile_kernels SOURCE kernels.hip ARCHS ${archs}
  FLAGS -O2 -gline-tables-only)

wavecheck_library(hostile SOURCES code.cpp files.cpp launches.cpp subjects.cpp
  PUBLIC wavecheck::toolchain
  PRIVATE wavecheck::crosscheck wavecheck::fuzz wavecheck::runtime wavecheck::saved)
target_compile_definitions(wavecheck_hostile PRIVATE
  WAVECHECK_FIXTURES="${CMAKE_CURRENT_BINARY_DIR}" WAVECHECK_SOURCE_DIR="${wavecheck_SOURCE_DIR}")
target_compile_options(wavecheck_hostile PRIVATE -O0)
add_dependencies(wavecheck_hostile hostile_carrier hostile_kernels)

wavecheck_tests(hostile SOURCES found_test.cpp hostile_test.cpp
  LIBRARIES wavecheck::hostile wavecheck::isa)

# Compiled in every build, so that it is checked; linked only where libFuzzer is.
add_library(libfuzzer_entry OBJECT libfuzzer.cpp)
wavecheck_configure(libfuzzer_entry)
if(WAVECHECK_SANITIZE MATCHES fuzzer)
  add_executable(libfuzzer)
  target_link_libraries(libfuzzer PRIVATE libfuzzer_entry wavecheck::hostile)
  target_link_options(libfuzzer PRIVATE -fsanitize=fuzzer)
endif()
