wavecheck_tests(check SOURCES selection_test.cpp stray_access_test.cpp LIBRARIES wavecheck::check)
