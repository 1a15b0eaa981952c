wavecheck_tests(crosscheck
  SOURCES command_test.cpp mishap_test.cpp recorded_test.cpp verdict_test.cpp
  LIBRARIES wavecheck::crosscheck wavecheck::toolchain)
target_compile_definitions(test_crosscheck PRIVATE
  WAVECHECK="$<TARGET_FILE:wavecheck>" WAVECHECK_SOURCE_DIR="${wavecheck_SOURCE_DIR}")
add_dependencies(test_crosscheck wavecheck)

add_test(NAME "crosscheck: on this machine's GPU" COMMAND wavecheck crosscheck --blocks 64)
# A GPU of another kind, or one without its compiler, is no fault of wavecheck's.
set_tests_properties("crosscheck: on this machine's GPU" PROPERTIES SKIP_RETURN_CODE 77
  SKIP_REGULAR_EXPRESSION "which is no target of the model;nvcc: not found")
