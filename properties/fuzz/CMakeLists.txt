wavecheck_tests(fuzz
  SOURCES build_test.cpp campaign_test.cpp command_test.cpp sequence_test.cpp space_test.cpp
    validate_test.cpp verdict_test.cpp
  LIBRARIES wavecheck::fuzz)
target_compile_definitions(test_fuzz PRIVATE
  STORED="${CMAKE_CURRENT_SOURCE_DIR}/stored"
  EXAMPLES="${wavecheck_SOURCE_DIR}/examples" WAVECHECK="$<TARGET_FILE:wavecheck>")
add_dependencies(test_fuzz wavecheck)
