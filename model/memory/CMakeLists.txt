wavecheck_library(memory SOURCES address_space.cpp heap.cpp made_floats.cpp memory_shadow.cpp
  origin.cpp parts.cpp poison.cpp slab.cpp storage.cpp)
