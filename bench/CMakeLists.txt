# bench/run builds the target "benchmarks". The HIP programs are tests as well.

set(portable saxpy transpose reduce maxpool softmax sgemm)
set(special tickets private_bins trivial empty)

# Makes bench_WORKLOAD_LEVEL, one fat binary, and a test for each of its targets.
function(wavecheck_workload workload level)
  set(program bench_${workload}_${level})
  wavecheck_hip_program(${program} SOURCES ${workload}.hip ARCHS ${ARGN}
    FLAGS -std=c++17 -${level} -Wall -Wextra -Wconversion -Werror)
  set_target_properties(${program} PROPERTIES OUTPUT_NAME ${workload}.${level})
  foreach(arch IN LISTS ARGN)
    set(test "bench: ${workload} at -${level} passes on ${arch}")
    add_test(NAME ${test} COMMAND wavecheck run --arch ${arch} -- $<TARGET_FILE:${program}>)
    set_tests_properties(${test} PROPERTIES TIMEOUT 300)
  endforeach()
endfunction()

# Each target costs a compilation, so the rest are left to ci/targets.
set(targets_O0 gfx90a gfx942 gfx950 gfx1100 gfx1201 gfx1250)
set(targets_O2 ${targets_O0} gfx908 gfx1030 gfx1151)
add_test(NAME "bench: the portable workloads pass on every target" CONFIGURATIONS exhaustive
  COMMAND ${wavecheck_SOURCE_DIR}/ci/targets)
set_tests_properties("bench: the portable workloads pass on every target"
  PROPERTIES LABELS exhaustive TIMEOUT 7200 ENVIRONMENT WAVECHECK=$<TARGET_FILE:wavecheck>)

foreach(level O0 O2)
  foreach(workload IN LISTS portable)
    wavecheck_workload(${workload} ${level} ${targets_${level}})
  endforeach()
  wavecheck_workload(mfma_gemm ${level} gfx942)
endforeach()
foreach(workload IN LISTS special)
  wavecheck_workload(${workload} O2 gfx942)
endforeach()

# The baselines are built only on request: one needs OpenCL, and the other suits this CPU alone.
add_executable(bench_opencl_host EXCLUDE_FROM_ALL opencl_host.cpp)
target_link_libraries(bench_opencl_host PRIVATE OpenCL)
add_executable(bench_native EXCLUDE_FROM_ALL native.cpp)
target_link_libraries(bench_native PRIVATE Eigen3::Eigen)
target_compile_options(bench_native PRIVATE -march=native)
foreach(baseline opencl_host native)
  wavecheck_configure(bench_${baseline})
  set_target_properties(bench_${baseline} PROPERTIES OUTPUT_NAME ${baseline})
endforeach()

add_custom_target(benchmarks)
add_dependencies(benchmarks wavecheck bench_opencl_host bench_native)
foreach(workload IN LISTS portable special ITEMS mfma_gemm)
  add_dependencies(benchmarks bench_${workload}_O2)
endforeach()

add_subdirectory(layout)
add_dependencies(benchmarks bench_layout)
