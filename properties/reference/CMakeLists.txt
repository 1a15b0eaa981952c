wavecheck_tests(reference SOURCES reference_test.cpp LIBRARIES wavecheck::reference)
