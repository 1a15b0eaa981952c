wavecheck_hip_program(scenarios SOURCES scenarios.hip ARCHS gfx90a gfx942 FLAGS -O0 -g)
wavecheck_hip_program(answer_gfx950 SHARED SOURCES answer.hip ARCHS gfx950 FLAGS -O2)
wavecheck_hip_program(answer_gfx900 SHARED SOURCES answer.hip ARCHS gfx900 FLAGS -O2)
wavecheck_hip_program(no_launch SOURCES programs/no_launch.hip ARCHS gfx942 FLAGS -O1)
wavecheck_hip_program(one_wave_block SOURCES programs/one_wave_block.hip
  ARCHS gfx942 gfx1100 FLAGS -O2 -g)
wavecheck_hip_program(countdown_loop SOURCES programs/countdown_loop.hip ARCHS gfx942 FLAGS -O2 -g)
wavecheck_hip_program(static_initialiser SOURCES programs/static_initialiser.hip
  ARCHS gfx1100 FLAGS -O1)
wavecheck_hip_program(initialised_library SHARED SOURCES programs/static_initialiser.hip
  ARCHS gfx1100 FLAGS -O1)
wavecheck_hip_program(tail SOURCES programs/tail.hip programs/never_launched.hip
  ARCHS gfx942 gfx1100 FLAGS -O2 -g)
foreach(program own_runtime start_bare)
  add_executable(${program} programs/${program}.cpp)
  wavecheck_configure(${program})
endforeach()
add_executable(ask ask.cpp)
wavecheck_configure(ask)
target_link_libraries(ask PRIVATE ${CMAKE_DL_LIBS})

wavecheck_tests(run
  SOURCES bounds_checks_test.cpp cc_test.cpp coverage_test.cpp processes_test.cpp run_test.cpp
    usage_test.cpp verdict_test.cpp
  LIBRARIES wavecheck::finding wavecheck::toolchain)
target_compile_definitions(test_run PRIVATE
  AR="${CMAKE_AR}"
  ASK="$<TARGET_FILE:ask>"
  GFX900_LIBRARY="$<TARGET_FILE:answer_gfx900>"
  GFX950_LIBRARY="$<TARGET_FILE:answer_gfx950>"
  REAL_LIBRARY="${WAVECHECK_HIP_LIBRARY}"
  SCENARIOS="$<TARGET_FILE:scenarios>"
  SOURCE_DIR="${CMAKE_CURRENT_SOURCE_DIR}"
  WAVECHECK="$<TARGET_FILE:wavecheck>")
add_dependencies(test_run answer_gfx900 answer_gfx950 ask scenarios wavecheck)
foreach(program countdown_loop initialised_library no_launch one_wave_block own_runtime start_bare
    static_initialiser tail)
  string(TOUPPER ${program} macro)
  target_compile_definitions(test_run PRIVATE ${macro}="$<TARGET_FILE:${program}>")
  add_dependencies(test_run ${program})
endforeach()
