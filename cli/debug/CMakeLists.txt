wavecheck_library(debug
  SOURCES
    code.cpp
    console.cpp
    interpreter.cpp
    navigator.cpp
    request.cpp
    surroundings.cpp
    values.cpp
    wave_trace.cpp
  PRIVATE wavecheck::trace fmt::fmt ${CMAKE_DL_LIBS})
# This code waits for a person, so the time to build it counts for more than the time to run it.
target_compile_options(wavecheck_debug PRIVATE -O0)
