add_executable(wavecheck
  main.cpp
)
wavecheck_configure(wavecheck)
set_target_properties(wavecheck PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${wavecheck_BINARY_DIR}/bin)
target_compile_definitions(wavecheck PRIVATE WAVECHECK_VERSION="${wavecheck_VERSION}")
target_link_libraries(wavecheck PRIVATE
  CLI11::CLI11
  fmt::fmt
  wavecheck::target
)
