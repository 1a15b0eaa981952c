wavecheck_tests(check SOURCES selection_test.cpp stray_access_test.cpp LIBRARIES wavecheck::check)

wavecheck_hip_code_object(race_protocols SOURCE protocols.hip
  ARCHS gfx90a gfx942 gfx950 gfx1100 gfx1201 gfx1250 FLAGS -O2 -g -std=c++20)
wavecheck_hip_code_object(check_variables SOURCE variables.hip ARCHS gfx942 FLAGS -O2)
wavecheck_tests(races SOURCES race_test.cpp variables_test.cpp LIBRARIES wavecheck::runtime)
target_compile_definitions(test_races PRIVATE
  WAVECHECK_FIXTURES="${CMAKE_CURRENT_BINARY_DIR}" WAVECHECK_SOURCES="${CMAKE_CURRENT_SOURCE_DIR}")
add_dependencies(test_races check_variables race_protocols)

wavecheck_tests(timing
  SOURCES hazard_test.cpp missing_wait_test.cpp profiler_test.cpp timing_bench.cpp
  LIBRARIES fmt::fmt wavecheck::check wavecheck::rig)
