wavecheck_tests(target
  SOURCES features_test.cpp instructions_test.cpp target_test.cpp
  LIBRARIES wavecheck::isa wavecheck::rig wavecheck_llvm)
