wavecheck_hip_program(scenarios SOURCES scenarios.hip ARCHS gfx90a gfx942 FLAGS -O0 -g)
wavecheck_hip_program(answer_gfx950 SHARED SOURCES answer.hip ARCHS gfx950 FLAGS -O2)
wavecheck_hip_program(answer_gfx906 SHARED SOURCES answer.hip ARCHS gfx906 FLAGS -O2)
add_executable(ask ask.cpp)
wavecheck_configure(ask)
target_link_libraries(ask PRIVATE ${CMAKE_DL_LIBS})

wavecheck_tests(run SOURCES cc_test.cpp run_test.cpp LIBRARIES wavecheck::toolchain)
target_compile_definitions(test_run PRIVATE
  AR="${CMAKE_AR}"
  ASK="$<TARGET_FILE:ask>"
  GFX906_LIBRARY="$<TARGET_FILE:answer_gfx906>"
  GFX950_LIBRARY="$<TARGET_FILE:answer_gfx950>"
  REAL_LIBRARY="${WAVECHECK_HIP_LIBRARY}"
  SCENARIOS="$<TARGET_FILE:scenarios>"
  SOURCE_DIR="${CMAKE_CURRENT_SOURCE_DIR}"
  WAVECHECK="$<TARGET_FILE:wavecheck>")
add_dependencies(test_run answer_gfx906 answer_gfx950 ask scenarios wavecheck)
