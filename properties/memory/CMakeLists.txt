wavecheck_tests(memory SOURCES address_space_test.cpp LIBRARIES wavecheck::memory)
