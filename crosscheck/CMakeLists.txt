add_subdirectory(card)

# The runner is built on the GPU's machine, so its files are built into the program.
wavecheck_embed(runner_files.inc
  crosscheck/runner/gpu.hpp crosscheck/runner/json_text.hpp crosscheck/runner/project.cmake
  crosscheck/runner/runner.hip crosscheck/runner/wire.hpp device/platform/runtime.hpp
  harness/job.hpp)

wavecheck_library(crosscheck
  SOURCES conversions.cpp folder.cpp local_gpu.cpp plan.cpp report.cpp results.cpp trial.cpp
    verdict.cpp runner_files.inc
  PUBLIC wavecheck::harness
  PRIVATE fmt::fmt nlohmann_json::nlohmann_json Threads::Threads ${CMAKE_DL_LIBS} wavecheck::fuzz
    wavecheck_llvm)
target_include_directories(wavecheck_crosscheck PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
# These run once, and are slow to compile when optimised.
set_source_files_properties(local_gpu.cpp plan.cpp report.cpp trial.cpp verdict.cpp
  PROPERTIES COMPILE_OPTIONS -O0)
set_source_files_properties(folder.cpp results.cpp PROPERTIES COMPILE_OPTIONS -O1)
