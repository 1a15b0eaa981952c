wavecheck_tests(number SOURCES number_test.cpp witness.cpp LIBRARIES wavecheck::number wavecheck_llvm)
