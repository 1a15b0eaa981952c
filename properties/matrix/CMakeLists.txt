wavecheck_tests(matrix
  SOURCES aligned_sum_test.cpp arithmetic_test.cpp checker.cpp conversion_test.cpp kernel_test.cpp
    moderate_test.cpp operands.cpp unit_test.cpp wmma_test.cpp
  LIBRARIES wavecheck::matrix)

wavecheck_tests(matrix_execution SOURCES execution.cpp silicon_test.cpp sparse_test.cpp
  LIBRARIES wavecheck::rig wavecheck::layout wavecheck::number fmt::fmt)

wavecheck_hip_code_object(runtime_builtins SOURCE builtins.hip
  ARCHS gfx950 gfx1100 gfx1201 gfx1250 FLAGS -O2 -std=c++20)
wavecheck_tests(builtins SOURCES builtins_test.cpp LIBRARIES wavecheck::runtime wavecheck::number)
target_compile_definitions(test_builtins PRIVATE
  WAVECHECK_FIXTURES="${CMAKE_CURRENT_BINARY_DIR}" WAVECHECK_SOURCES="${CMAKE_CURRENT_SOURCE_DIR}")
add_dependencies(test_builtins runtime_builtins)
