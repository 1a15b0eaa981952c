wavecheck_tests(harness SOURCES compare_test.cpp generators_test.cpp verify_test.cpp
  LIBRARIES wavecheck::harness)
