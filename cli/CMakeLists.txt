add_subdirectory(show)

add_executable(wavecheck
  cc.cpp
  crosscheck.cpp
  fuzz.cpp
  fuzz_campaign.cpp
  isa.cpp
  isa_table.cpp
  main.cpp
  run.cpp
  run_program.cpp
  run_supervisor.cpp
  show.cpp
  space_options.cpp
  validate.cpp
  verify.cpp
)
wavecheck_configure(wavecheck)
add_executable(wavecheck::wavecheck ALIAS wavecheck)
# The expression keeps a generator with several configurations from adding a folder for each.
set_target_properties(wavecheck PROPERTIES
  RUNTIME_OUTPUT_DIRECTORY $<1:${wavecheck_BINARY_DIR}/bin>)
set(WAVECHECK_EXECUTABLE ${wavecheck_BINARY_DIR}/bin/wavecheck CACHE INTERNAL "")
target_compile_definitions(wavecheck PRIVATE WAVECHECK_VERSION="${wavecheck_VERSION}")
target_link_libraries(wavecheck PRIVATE
  CLI11::CLI11
  fmt::fmt
  wavecheck::check
  wavecheck::crosscheck
  wavecheck::fuzz
  wavecheck::harness
  wavecheck::spool
  wavecheck::show
  wavecheck::target
  wavecheck::toolchain
  wavecheck::wave
)
add_dependencies(wavecheck wavecheck_hip wavecheck_redirect)
set_source_files_properties(crosscheck.cpp fuzz.cpp fuzz_campaign.cpp show.cpp validate.cpp
  PROPERTIES COMPILE_OPTIONS -O0)
