wavecheck_library(reference SOURCES pooling.cpp PRIVATE Eigen3::Eigen)
