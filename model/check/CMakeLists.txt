wavecheck_library(check
  SOURCES
    byte_set.cpp
    checkers.cpp
    code_graph.cpp
    hazard.cpp
    memory_instruction.cpp
    missing_wait.cpp
    profiler.cpp
    register_use.cpp
    selection.cpp
    sink.cpp
    stray_access.cpp
    uninitialized.cpp
    wait_states.cpp
  PUBLIC wavecheck::finding wavecheck::isa wavecheck::memory
  PRIVATE fmt::fmt wavecheck::layout)
