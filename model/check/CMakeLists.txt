wavecheck_library(check
  SOURCES
    bounds/stray_access.cpp
    checkers.cpp
    common/byte_set.cpp
    common/code_graph.cpp
    common/register_use.cpp
    common/selection.cpp
    common/sink.cpp
    profile/profiler.cpp
    progress/barrier_divergence.cpp
    progress/hang.cpp
    race/access_note.cpp
    race/device_history.cpp
    race/global_history.cpp
    race/lds_history.cpp
    race/race_checker.cpp
    race/release.cpp
    race/reporter.cpp
    race/streams.cpp
    race/workgroup_order.cpp
    undefined/uninitialized.cpp
    waits/hazard.cpp
    waits/missing_wait.cpp
    waits/wait_states.cpp
  PUBLIC wavecheck::finding wavecheck::wave_interface
  PRIVATE fmt::fmt wavecheck::layout)
