wavecheck_hip_code_object(lint_kernels SOURCE kernels.hip ARCHS gfx942 FLAGS -O2 -g)
wavecheck_hip_code_object(lint_old_rules SOURCE old_rules.hip ARCHS gfx1250 FLAGS -O2 -g)
wavecheck_tests(lint
  SOURCES command_test.cpp function_test.cpp
  LIBRARIES wavecheck::lint wavecheck::rig wavecheck::toolchain nlohmann_json::nlohmann_json)
target_compile_definitions(test_lint PRIVATE AR="${CMAKE_AR}" WAVECHECK="$<TARGET_FILE:wavecheck>"
  WAVECHECK_FIXTURES="${CMAKE_CURRENT_BINARY_DIR}")
add_dependencies(test_lint lint_kernels lint_old_rules race_protocols runtime_kernels_v5 wavecheck)
