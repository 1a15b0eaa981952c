wavecheck_tests(reference SOURCES pooling_test.cpp LIBRARIES wavecheck::reference)
