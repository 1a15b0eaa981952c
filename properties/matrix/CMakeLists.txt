wavecheck_tests(matrix
  SOURCES arithmetic_test.cpp conversion_test.cpp kernel_test.cpp operands.cpp oracle_test.cpp
    unit_test.cpp wmma_test.cpp
  LIBRARIES wavecheck::matrix)
