cmake_minimum_required(VERSION 3.25)
# C is enabled because LLVM's package file runs C checks.
project(wavecheck VERSION 0.1.0 LANGUAGES C CXX)

option(WAVECHECK_TESTS "Build the test suite" ${PROJECT_IS_TOP_LEVEL})
option(WAVECHECK_COVERAGE "Count what runs of the wave model, for ci/coverage" OFF)

include(cmake/Dependencies.cmake)
include(cmake/Targets.cmake)
include(cmake/Hip.cmake)
if(WAVECHECK_TESTS)
  enable_testing()
endif()

add_subdirectory(toolchain)
add_subdirectory(model)
add_subdirectory(device)
add_subdirectory(reference)

add_subdirectory(fuzz)
add_subdirectory(cli)

add_subdirectory(properties)
add_subdirectory(bench)
