cmake_minimum_required(VERSION 3.25)
# C is enabled because LLVM's package file runs C checks.
project(wavecheck VERSION 0.1.0 LANGUAGES C CXX)

option(WAVECHECK_TESTS "Build the test suite" ${PROJECT_IS_TOP_LEVEL})
option(WAVECHECK_INSTALL "Make the rules for installing and packaging" ${PROJECT_IS_TOP_LEVEL})
option(WAVECHECK_WERROR "Take the compiler's warnings as errors" ${PROJECT_IS_TOP_LEVEL})
option(WAVECHECK_COVERAGE "Count what runs of the wave model, for ci/coverage" OFF)
set(WAVECHECK_SANITIZE "" CACHE STRING "What follows -fsanitize=, as in CMakePresets.json")

if(PROJECT_IS_TOP_LEVEL AND NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "The type of build" FORCE)
endif()

include(cmake/Dependencies.cmake)
include(cmake/Targets.cmake)
include(cmake/Hip.cmake)
include(cmake/wavecheck-functions.cmake)
if(WAVECHECK_TESTS)
  enable_testing()
endif()

add_subdirectory(toolchain)
add_subdirectory(model)
add_subdirectory(device)
add_subdirectory(reference)

add_subdirectory(harness)
add_subdirectory(fuzz)
add_subdirectory(crosscheck)
add_subdirectory(cli)
add_subdirectory(hiprtc)
add_subdirectory(python)
set_target_properties(wavecheck_hip wavecheck_python wavecheck_redirect PROPERTIES
  LIBRARY_OUTPUT_DIRECTORY $<1:${WAVECHECK_SUPPORT_DIR}>)

if(WAVECHECK_TESTS)
  add_subdirectory(properties)
  add_subdirectory(bench)
endif()

if(WAVECHECK_INSTALL)
  include(cmake/Install.cmake)
  include(cmake/Package.cmake)
endif()
