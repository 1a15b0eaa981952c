# The host's side of the kernels. The kernels themselves are headers, compiled for each config.
wavecheck_library(launch SOURCES host/tensor.cpp host/contraction.cpp host/pooling.cpp)
