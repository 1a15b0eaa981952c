wavecheck_library(layout
  SOURCES
    arithmetic.cpp
    distribution.cpp
    matrix.cpp
    matrix_fragments.cpp
  PUBLIC wavecheck::number wavecheck::target
  PRIVATE fmt::fmt)
