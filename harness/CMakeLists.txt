# Kernels are compiled at run time, wherever the program is, so their headers are built into it.
file(GLOB_RECURSE device_headers CONFIGURE_DEPENDS RELATIVE ${wavecheck_SOURCE_DIR}
  ${wavecheck_SOURCE_DIR}/device/*.hpp)
list(FILTER device_headers EXCLUDE REGEX "^device/(host/|platform/runtime)")
wavecheck_embed(device_headers.inc ${device_headers})

wavecheck_library(harness
  SOURCES compare.cpp data.cpp generators.cpp machine.cpp model_runner.cpp sampling.cpp saved_case.cpp settings.cpp
    sources.cpp tensor.cpp verify.cpp device_headers.inc
    families/built_in.cpp
    families/contraction.cpp
    families/contraction_bounds.cpp
    families/contraction_config.cpp
    families/elementwise.cpp
    families/grid.cpp
    families/owners.cpp
    families/parts.cpp
    families/pooling.cpp
    families/pooling_config.cpp
    families/tdm.cpp
  PUBLIC rapidcheck wavecheck::finding wavecheck::launch wavecheck::layout wavecheck::number
    wavecheck::target
  PRIVATE fmt::fmt Threads::Threads wavecheck::reference wavecheck::runtime wavecheck::saved
    wavecheck::toolchain)
target_include_directories(wavecheck_harness PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
# Most of this runs once for each case, and is not worth the time that optimising it takes.
target_compile_options(wavecheck_harness PRIVATE -O1)
set_source_files_properties(compare.cpp data.cpp settings.cpp tensor.cpp PROPERTIES COMPILE_OPTIONS -O2)
