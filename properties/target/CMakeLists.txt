wavecheck_tests(target
  SOURCES features_test.cpp target_test.cpp
  LIBRARIES wavecheck::isa wavecheck_llvm)
