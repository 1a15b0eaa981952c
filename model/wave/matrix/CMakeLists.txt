wavecheck_library(matrix
  SOURCES
    aligned_sum.cpp
    conversion.cpp
    dot_product.cpp
    elementwise.cpp
    lane_dot.cpp
    matrix_unit.cpp
    moderate/aligned_sum.cpp
    moderate/flushing_sum.cpp
    moderate/rdna_sums.cpp
    numerics.cpp
    ordered_sums.cpp
    plan.cpp
    rdna_sums.cpp
    sparse.cpp
    staging.cpp
  PUBLIC wavecheck::layout)
# Wide vectors pass only between functions that are always inlined, so no calling convention applies.
target_compile_options(wavecheck_matrix PRIVATE -Wno-psabi)
# Every product in these files is exact, so fusing it with an addition changes no bit.
set_source_files_properties(moderate/aligned_sum.cpp moderate/flushing_sum.cpp moderate/rdna_sums.cpp
  PROPERTIES COMPILE_OPTIONS -ffp-contract=fast)
if(WAVECHECK_SANITIZE)
  target_compile_options(wavecheck_matrix PRIVATE -Wno-pass-failed) # checked loops stay scalar
endif()
