# Kernels are compiled at run time, wherever the program is, so their headers are built into it.
file(GLOB_RECURSE device_headers CONFIGURE_DEPENDS RELATIVE ${wavecheck_SOURCE_DIR}
  ${wavecheck_SOURCE_DIR}/device/*.hpp)
list(TRANSFORM device_headers PREPEND ${wavecheck_SOURCE_DIR}/ OUTPUT_VARIABLE device_header_paths)
add_custom_command(OUTPUT device_headers.inc
  COMMAND ${CMAKE_COMMAND} -DROOT=${wavecheck_SOURCE_DIR} "-DFILES=${device_headers}"
    -DOUTPUT=device_headers.inc -P ${CMAKE_CURRENT_SOURCE_DIR}/embed.cmake
  DEPENDS embed.cmake ${device_header_paths} VERBATIM)

wavecheck_library(harness
  SOURCES compare.cpp data.cpp generators.cpp model_runner.cpp sampling.cpp settings.cpp sources.cpp
    tensor.cpp verify.cpp device_headers.inc
    families/built_in.cpp families/pooling.cpp families/pooling_problem.cpp
  PUBLIC rapidcheck wavecheck::finding wavecheck::number wavecheck::target
  PRIVATE fmt::fmt Threads::Threads wavecheck::reference wavecheck::runtime wavecheck::toolchain)
target_include_directories(wavecheck_harness PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
