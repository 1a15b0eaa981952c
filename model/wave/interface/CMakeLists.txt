wavecheck_library(wave_interface
  SOURCES ../base/cpu_level.cpp polling.cpp wait_counters.cpp
  PUBLIC wavecheck::isa wavecheck::memory
  PRIVATE fmt::fmt)
