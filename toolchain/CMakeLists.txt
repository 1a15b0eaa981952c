wavecheck_library(toolchain SOURCES compiler.cpp files.cpp process.cpp PRIVATE Threads::Threads)
target_compile_definitions(wavecheck_toolchain PRIVATE
  WAVECHECK_HIP_CLANG="${WAVECHECK_HIP_CLANG}"
  WAVECHECK_SUPPORT_DIR="${WAVECHECK_SUPPORT_DIR}")
