wavecheck_hip_program(host_races SOURCES host_races.hip ARCHS gfx90a gfx942 gfx1100 gfx1201
  FLAGS -O1 -g -std=c++17)
wavecheck_hip_program(host_memory SOURCES host_memory.hip ARCHS gfx942 FLAGS -O1 -g -std=c++17)
wavecheck_hip_program(host_transfers SOURCES host_transfers.hip ARCHS gfx942
  FLAGS -O1 -g -std=c++17)

wavecheck_tests(host
  SOURCES discarded_result_test.cpp host_test.cpp
    ${wavecheck_SOURCE_DIR}/model/hip/host/discarded_result.cpp
  LIBRARIES wavecheck::toolchain)
target_compile_definitions(test_host PRIVATE
  HOST_MEMORY="$<TARGET_FILE:host_memory>"
  HOST_RACES="$<TARGET_FILE:host_races>"
  HOST_TRANSFERS="$<TARGET_FILE:host_transfers>"
  SOURCE_DIR="${CMAKE_CURRENT_SOURCE_DIR}"
  WAVECHECK="$<TARGET_FILE:wavecheck>")
add_dependencies(test_host host_memory host_races host_transfers wavecheck)
