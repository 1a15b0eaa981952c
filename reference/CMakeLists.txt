wavecheck_library(reference
  SOURCES contraction.cpp elementwise.cpp format.cpp movement.cpp pooling.cpp
  PRIVATE Eigen3::Eigen)
