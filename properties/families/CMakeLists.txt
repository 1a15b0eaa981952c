wavecheck_tests(families
  SOURCES command_test.cpp contraction_test.cpp kernels_test.cpp rules_test.cpp
  LIBRARIES fmt::fmt wavecheck::harness wavecheck::toolchain)
target_compile_definitions(test_families PRIVATE
  WAVECHECK="$<TARGET_FILE:wavecheck>" WAVECHECK_SOURCE_DIR="${wavecheck_SOURCE_DIR}")
add_dependencies(test_families wavecheck)

# Only `ci/test --exhaustive` runs these.
add_test(NAME "families: exhaustive" CONFIGURATIONS exhaustive COMMAND test_families [exhaustive])
add_test(NAME "families: every planted fault is caught" CONFIGURATIONS exhaustive
  COMMAND ${wavecheck_SOURCE_DIR}/ci/faults)
set_tests_properties("families: exhaustive" "families: every planted fault is caught"
  PROPERTIES LABELS exhaustive TIMEOUT 3600 SKIP_RETURN_CODE 77
  ENVIRONMENT WAVECHECK=$<TARGET_FILE:wavecheck>)
