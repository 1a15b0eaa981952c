wavecheck_library(trace
  SOURCES
    comparison.cpp
    dependence.cpp
    explanation.cpp
    footprint.cpp
    inquiry.cpp
    memory_flow.cpp
    recording.cpp
    registers.cpp
    slice.cpp
    slice_summary.cpp
    source_text.cpp
    stepper.cpp
    value_story.cpp
    value_text.cpp
    variables.cpp
  PUBLIC wavecheck::saved
  PRIVATE wavecheck::layout fmt::fmt Threads::Threads)
target_compile_options(wavecheck_trace PRIVATE -Wno-psabi)
# These only format answers, so the time to build them counts for more than the time to run them.
set_source_files_properties(explanation.cpp source_text.cpp value_story.cpp value_text.cpp
  variables.cpp PROPERTIES COMPILE_OPTIONS -O0)
