wavecheck_library(memory SOURCES address_space.cpp storage.cpp)
