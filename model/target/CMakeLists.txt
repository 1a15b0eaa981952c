wavecheck_library(target SOURCES target.cpp target_names.cpp)
