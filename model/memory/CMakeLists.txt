wavecheck_library(memory SOURCES address_space.cpp heap.cpp memory_shadow.cpp origin.cpp slab.cpp storage.cpp)
