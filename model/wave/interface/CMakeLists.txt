wavecheck_library(wave_interface
  SOURCES polling.cpp wait_counters.cpp
  PUBLIC wavecheck::isa wavecheck::memory
  PRIVATE fmt::fmt)
