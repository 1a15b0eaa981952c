# Programs with work under way in several streams, threads, GPUs or processes.
foreach(program meetings peers)
  wavecheck_hip_program(hip_${program} SOURCES ${program}.hip ARCHS gfx942
    FLAGS -O2 -g -I${PROJECT_SOURCE_DIR})
endforeach()
set(example ${PROJECT_SOURCE_DIR}/examples/all_reduce.hip)
wavecheck_hip_program(all_reduce SOURCES ${example} ARCHS gfx90a gfx942 gfx1100 gfx1201 FLAGS -O2 -g)
wavecheck_hip_program(all_reduce_without_exit_barrier SOURCES ${example} ARCHS gfx90a gfx942
  FLAGS -O2 -g -DNO_EXIT_BARRIER)

wavecheck_tests(hip_work SOURCES work_test.cpp LIBRARIES wavecheck::toolchain)
target_compile_definitions(test_hip_work PRIVATE
  ALL_REDUCE="$<TARGET_FILE:all_reduce>"
  ALL_REDUCE_WITHOUT_EXIT_BARRIER="$<TARGET_FILE:all_reduce_without_exit_barrier>"
  MEETINGS="$<TARGET_FILE:hip_meetings>"
  PEERS="$<TARGET_FILE:hip_peers>"
  WAVECHECK="$<TARGET_FILE:wavecheck>")
add_dependencies(test_hip_work
  all_reduce all_reduce_without_exit_barrier hip_meetings hip_peers wavecheck)
