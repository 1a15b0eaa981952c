wavecheck_tests(mirror SOURCES mirror_test.cpp probe.cpp
  LIBRARIES fmt::fmt wavecheck::harness wavecheck::runtime wavecheck::toolchain)
target_compile_definitions(test_mirror PRIVATE WAVECHECK_SOURCE_DIR="${wavecheck_SOURCE_DIR}")
