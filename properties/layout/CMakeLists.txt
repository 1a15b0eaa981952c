wavecheck_tests(layout
  SOURCES
    descriptor_test.cpp
    distribution_test.cpp
    exhaustive.cpp
    grid_test.cpp
    laws_test.cpp
    matrix_test.cpp
    swizzle_test.cpp
    tdm_test.cpp
  LIBRARIES wavecheck::layout wavecheck::toolchain)
target_compile_definitions(test_layout PRIVATE WAVECHECK_LLVM_MC="${LLVM_TOOLS_BINARY_DIR}/llvm-mc")
set_source_files_properties(exhaustive.cpp PROPERTIES COMPILE_OPTIONS -O2)

# Only `ci/test --exhaustive` runs these.
foreach(case
    "the remap is a bijection up to 64x64"
    "every XOR swizzle of 64 KiB of 4-bit elements permutes whole vectors")
  add_test(NAME "layout: ${case}" CONFIGURATIONS exhaustive COMMAND test_layout "${case}")
  set_tests_properties("layout: ${case}" PROPERTIES LABELS exhaustive TIMEOUT 900)
endforeach()
