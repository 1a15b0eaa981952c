wavecheck_library(check
  SOURCES
    checkers.cpp
    memory_instruction.cpp
    selection.cpp
    sink.cpp
    stray_access.cpp
  PUBLIC wavecheck::finding wavecheck::isa wavecheck::memory
  PRIVATE fmt::fmt)
