wavecheck_library(mutation
  SOURCES argument.cpp campaign.cpp guards.cpp mutant.cpp subject.cpp trace.cpp
  PUBLIC fmt::fmt wavecheck::runtime
  PRIVATE wavecheck::rig)
target_compile_definitions(wavecheck_mutation PRIVATE
  WAVECHECK_BENCH_DIR="${wavecheck_BINARY_DIR}/bench"
  WAVECHECK_FIXTURES="${CMAKE_CURRENT_BINARY_DIR}")
target_compile_options(wavecheck_mutation PRIVATE -O1)
foreach(workload saxpy transpose reduce maxpool softmax sgemm mfma_gemm)
  add_dependencies(wavecheck_mutation bench_${workload}_O2)
endforeach()
set(strict -std=c++20 -O2 -Wall -Wextra -Werror)
wavecheck_hip_code_object(attention SOURCE attention.hip ARCHS gfx1100 gfx1151 gfx1201 gfx1250
  FLAGS ${strict})
wavecheck_hip_code_object(expert_attention SOURCE attention.hip ARCHS gfx1201 gfx1250
  FLAGS ${strict} -mllvm -amdgpu-expert-scheduling-mode)
add_dependencies(wavecheck_mutation attention expert_attention)

add_executable(mutation main.cpp)
wavecheck_configure(mutation)
target_link_libraries(mutation PRIVATE wavecheck::mutation)
add_test(NAME "mutation: every mutant of the benchmarks is reported or harmless"
  CONFIGURATIONS exhaustive COMMAND mutation)
set_tests_properties("mutation: every mutant of the benchmarks is reported or harmless"
  PROPERTIES LABELS exhaustive TIMEOUT 900)

wavecheck_hip_code_object(matrix_chains SOURCE matrix_chains.hip ARCHS gfx908 gfx90a gfx942 gfx950
  FLAGS ${strict})
wavecheck_tests(mutation SOURCES mutation_test.cpp LIBRARIES wavecheck::mutation)
target_compile_definitions(test_mutation PRIVATE
  WAVECHECK_CHAINS_PREFIX="${CMAKE_CURRENT_BINARY_DIR}/matrix_chains.")
add_dependencies(test_mutation matrix_chains)
