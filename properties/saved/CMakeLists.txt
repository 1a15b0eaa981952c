wavecheck_hip_program(launches SOURCES launches.hip ARCHS gfx942 gfx1201 FLAGS -O2 -g)
wavecheck_hip_program(launches_O0 SOURCES launches.hip ARCHS gfx90a gfx942 FLAGS -O0 -g)
add_executable(open_runtime open_runtime.cpp)
wavecheck_configure(open_runtime)
target_link_libraries(open_runtime PRIVATE ${CMAKE_DL_LIBS})

wavecheck_tests(saved
  SOURCES debug_test.cpp families_test.cpp file_test.cpp replay_test.cpp why_test.cpp
  LIBRARIES wavecheck::harness wavecheck::toolchain wavecheck::trace)
target_compile_definitions(test_saved PRIVATE
  LAUNCHES="$<TARGET_FILE:launches>"
  LAUNCHES_O0="$<TARGET_FILE:launches_O0>"
  OPEN_RUNTIME="$<TARGET_FILE:open_runtime>"
  SANITIZED=$<BOOL:${WAVECHECK_SANITIZER_RUNTIME}>
  SOURCE_DIR="${CMAKE_CURRENT_SOURCE_DIR}"
  WAVECHECK="$<TARGET_FILE:wavecheck>")
add_dependencies(test_saved launches launches_O0 open_runtime wavecheck)
