wavecheck_library(matrix
  SOURCES
    aligned_sum.cpp
    dot_product.cpp
    elementwise.cpp
    matrix_unit.cpp
    numerics.cpp
    ordered_sums.cpp
    plan.cpp
  PUBLIC wavecheck::layout)
# Wide vectors pass only between functions that are always inlined, so no calling convention applies.
target_compile_options(wavecheck_matrix PRIVATE -Wno-psabi)
