wavecheck_library(runtime
  SOURCES
    arguments.cpp
    device.cpp
    device_code.cpp
    device_memory.cpp
    dispatch/dispatcher.cpp
    dispatch/grid_barrier.cpp
    dispatch/hidden_arguments.cpp
    dispatch/hostcall.cpp
    dispatch/memory_service.cpp
    dispatch/printf.cpp
    host_protection.cpp
    host_sanitizer.cpp
    libraries.cpp
    limits.cpp
    locator.cpp
    module.cpp
    part_names.cpp
    source_lines.cpp
    system.cpp
    work/background.cpp
    work/running_launch.cpp
    work/scheduler.cpp
    work/threads.cpp
    work/work_graph.cpp
  PUBLIC wavecheck::check wavecheck::wave
  PRIVATE fmt::fmt)
