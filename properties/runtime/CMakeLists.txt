wavecheck_hip_code_object(runtime_kernels_v4 SOURCE kernels.hip ARCHS gfx942
  FLAGS -O2 -mcode-object-version=4)
wavecheck_hip_code_object(runtime_kernels_v5 SOURCE kernels.hip ARCHS gfx90a gfx942
  FLAGS -O2 -mcode-object-version=5 -g)
wavecheck_hip_code_object(runtime_services SOURCE services.hip ARCHS gfx942 gfx1100 gfx1250 HIP_RUNTIME
  FLAGS -O2 -g -fno-offload-uniform-block)
wavecheck_hip_code_object(runtime_library_malloc SOURCE services.hip ARCHS gfx942 HIP_RUNTIME
  FLAGS -O2 -DWAVECHECK_LIBRARY_MALLOC)
wavecheck_hip_code_object(runtime_cluster SOURCE cluster.hip ARCHS gfx1250
  FLAGS -O2 -mcode-object-version=6)
wavecheck_hip_code_object(runtime_wave64 SOURCE cluster.hip ARCHS gfx1100 FLAGS -mwavefrontsize64)

wavecheck_tests(runtime
  SOURCES
    cluster_test.cpp
    device_test.cpp
    heap_test.cpp
    hostcall_test.cpp
    launch_test.cpp
    printf_test.cpp
    work_graph_test.cpp
  LIBRARIES wavecheck::runtime)
target_compile_definitions(test_runtime PRIVATE
  WAVECHECK_FIXTURES="${CMAKE_CURRENT_BINARY_DIR}" WAVECHECK_SOURCES="${CMAKE_CURRENT_SOURCE_DIR}")
add_dependencies(test_runtime runtime_kernels_v4 runtime_kernels_v5 runtime_services
  runtime_cluster runtime_library_malloc runtime_wave64)
