wavecheck_library(target SOURCES target.cpp)
