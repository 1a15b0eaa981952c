# The runner is built on the GPU's machine, so its files are built into the program.
set(runner_files
  crosscheck/runner/gpu.hpp crosscheck/runner/json_text.hpp crosscheck/runner/project.cmake
  crosscheck/runner/runner.hip crosscheck/runner/wire.hpp device/platform/runtime.hpp
  harness/job.hpp)
list(TRANSFORM runner_files PREPEND ${wavecheck_SOURCE_DIR}/ OUTPUT_VARIABLE runner_paths)
set(embed ${wavecheck_SOURCE_DIR}/cmake/embed.cmake)
add_custom_command(OUTPUT runner_files.inc
  COMMAND ${CMAKE_COMMAND} -DROOT=${wavecheck_SOURCE_DIR} "-DFILES=${runner_files}"
    -DOUTPUT=runner_files.inc -P ${embed}
  DEPENDS ${embed} ${runner_paths} VERBATIM)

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
