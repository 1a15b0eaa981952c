find_package(Threads REQUIRED)
find_package(fmt REQUIRED)
find_package(nlohmann_json REQUIRED)
find_package(CLI11 REQUIRED)
find_package(Eigen3 REQUIRED NO_MODULE)
find_package(rapidcheck REQUIRED)
find_package(LLVM 22.1 REQUIRED CONFIG HINTS /usr/lib/llvm-22/lib/cmake/llvm)

# Static archives with hidden symbols: Triton and PyTorch bring their own LLVM into the process.
llvm_map_components_to_libnames(llvm_libraries
  AMDGPUDesc AMDGPUDisassembler AMDGPUInfo BinaryFormat DebugInfoDWARF Demangle Object Support)
add_library(wavecheck_llvm INTERFACE)
target_include_directories(wavecheck_llvm SYSTEM INTERFACE ${LLVM_INCLUDE_DIRS})
target_link_libraries(wavecheck_llvm INTERFACE ${llvm_libraries})
# A program exports nothing anyway, but for the malloc of a sanitizer.
target_link_options(wavecheck_llvm INTERFACE LINKER:--gc-sections LINKER:--as-needed
  "$<$<NOT:$<STREQUAL:$<TARGET_PROPERTY:TYPE>,EXECUTABLE>>:LINKER:--exclude-libs,ALL>")
