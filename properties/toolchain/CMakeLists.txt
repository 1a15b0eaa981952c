wavecheck_tests(toolchain SOURCES toolchain_test.cpp LIBRARIES wavecheck::toolchain)
