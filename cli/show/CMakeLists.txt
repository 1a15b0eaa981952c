wavecheck_library(show
  SOURCES
    arguments.cpp
    descriptor.cpp
    distribution.cpp
    grid.cpp
    launch.cpp
    launch_lds.cpp
    matrix.cpp
    picture.cpp
    report.cpp
    swizzle.cpp
    tdm.cpp
    tile_views.cpp
  PRIVATE wavecheck::finding wavecheck::layout wavecheck::toolchain wavecheck::trace fmt::fmt
    nlohmann_json::nlohmann_json)
# This code only formats answers, so the time to build it counts for more than the time to run it.
target_compile_options(wavecheck_show PRIVATE -O0)
