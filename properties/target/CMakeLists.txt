wavecheck_tests(target SOURCES target_test.cpp LIBRARIES wavecheck::target)
