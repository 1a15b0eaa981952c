wavecheck_tests(runtime
  SOURCES
    address_space_test.cpp
    printf_test.cpp
  LIBRARIES wavecheck::runtime)
