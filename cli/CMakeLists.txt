add_subdirectory(debug)
add_subdirectory(show)

# Every build asks for the commit. A new one costs this small file, and a link of the program.
set(version_source ${CMAKE_CURRENT_BINARY_DIR}/version.cpp)
add_custom_target(wavecheck_version BYPRODUCTS ${version_source}
  COMMAND ${CMAKE_COMMAND} -DVERSION=${wavecheck_VERSION} -DLLVM=${LLVM_PACKAGE_VERSION}
    -DOUTPUT=${version_source} -P ${CMAKE_CURRENT_SOURCE_DIR}/version.cmake
  VERBATIM)

set(fuzz_sources fuzz/fuzz.cpp fuzz/replay.cpp fuzz/space_options.cpp fuzz/subject_options.cpp
  fuzz/supervise.cpp fuzz/validate.cpp)
set(launch_sources launch/commands.cpp launch/on_card.cpp launch/record.cpp launch/replay.cpp
  launch/save_options.cpp)
add_executable(wavecheck
  ${version_source}
  cc.cpp
  common/check_options.cpp
  common/outputs.cpp
  crosscheck.cpp
  ${fuzz_sources}
  isa.cpp
  isa_table.cpp
  ${launch_sources}
  lint.cpp
  main.cpp
  misspelling.cpp
  run/command.cpp
  run/display.cpp
  run/environment.cpp
  run/run.cpp
  run/supervisor.cpp
  run/verdict.cpp
  show.cpp
  verify.cpp
)
wavecheck_configure(wavecheck)
add_executable(wavecheck::wavecheck ALIAS wavecheck)
# The expression keeps a generator with several configurations from adding a folder for each.
set_target_properties(wavecheck PROPERTIES
  RUNTIME_OUTPUT_DIRECTORY $<1:${wavecheck_BINARY_DIR}/bin>)
set(WAVECHECK_EXECUTABLE ${wavecheck_BINARY_DIR}/bin/wavecheck CACHE INTERNAL "")
target_link_libraries(wavecheck PRIVATE
  CLI11::CLI11
  fmt::fmt
  wavecheck::card
  wavecheck::check
  wavecheck::crosscheck
  wavecheck::debug
  wavecheck::fuzz
  wavecheck::harness
  wavecheck::lint
  wavecheck::spool
  wavecheck::show
  wavecheck::target
  wavecheck::toolchain
  wavecheck::trace
  wavecheck::wave
  wavecheck_llvm
)
add_dependencies(wavecheck wavecheck_hip wavecheck_record wavecheck_redirect wavecheck_version)
# Parsers run once, and are slow to compile when optimised.
set_source_files_properties(common/check_options.cpp lint.cpp main.cpp misspelling.cpp run/command.cpp
  PROPERTIES COMPILE_OPTIONS -O0)
set_source_files_properties(crosscheck.cpp ${fuzz_sources} ${launch_sources} show.cpp
  PROPERTIES COMPILE_OPTIONS -O0)
