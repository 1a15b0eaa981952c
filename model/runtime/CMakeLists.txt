wavecheck_library(runtime
  SOURCES
    arguments.cpp
    device.cpp
    device_code.cpp
    device_memory.cpp
    dispatcher.cpp
    grid_barrier.cpp
    hidden_arguments.cpp
    host_protection.cpp
    host_sanitizer.cpp
    hostcall.cpp
    libraries.cpp
    limits.cpp
    locator.cpp
    memory_service.cpp
    module.cpp
    part_names.cpp
    printf.cpp
    source_lines.cpp
    system.cpp
    work/background.cpp
    work/running_launch.cpp
    work/scheduler.cpp
    work/threads.cpp
    work/work_graph.cpp
  PUBLIC wavecheck::check wavecheck::wave
  PRIVATE fmt::fmt)
