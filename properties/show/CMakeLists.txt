wavecheck_tests(show SOURCES show_test.cpp
  LIBRARIES wavecheck::layout wavecheck::toolchain nlohmann_json::nlohmann_json)
target_compile_definitions(test_show PRIVATE WAVECHECK_PROGRAM="$<TARGET_FILE:wavecheck>")
add_dependencies(test_show wavecheck)
