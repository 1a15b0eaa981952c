wavecheck_library(number SOURCES format.cpp rounding.cpp)
