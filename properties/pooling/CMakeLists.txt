wavecheck_tests(pooling
  SOURCES command_test.cpp planted_fault_test.cpp pooling_test.cpp
  LIBRARIES wavecheck::harness wavecheck::toolchain)
target_compile_definitions(test_pooling PRIVATE WAVECHECK="$<TARGET_FILE:wavecheck>")
add_dependencies(test_pooling wavecheck)
