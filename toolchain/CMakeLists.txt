# The one path into the build tree has a library of its own, which is not installed.
configure_file(support_directory.cpp.in support_directory.cpp @ONLY)
wavecheck_library(build_tree SOURCES ${CMAKE_CURRENT_BINARY_DIR}/support_directory.cpp)

wavecheck_library(toolchain
  SOURCES bitcode.cpp compiler.cpp descendants.cpp files.cpp process.cpp response_files.cpp
    rocm.cpp
  PRIVATE Threads::Threads wavecheck::build_tree)
target_compile_definitions(wavecheck_toolchain PRIVATE WAVECHECK_HIP_CLANG="${WAVECHECK_HIP_CLANG}")
set_property(SOURCE rocm.cpp PROPERTY COMPILE_DEFINITIONS WAVECHECK_ROCM_ROOT="${rocm_root}")
