# What the Python package calls, through ctypes.
add_library(wavecheck_python MODULE bridge.cpp spare_loads.cpp)
wavecheck_configure(wavecheck_python)
set_source_files_properties(bridge.cpp PROPERTIES COMPILE_OPTIONS -O0) # runs once a launch
target_link_libraries(wavecheck_python PRIVATE
  nlohmann_json::nlohmann_json wavecheck::spool wavecheck::runtime)
# Its copies of the standard library's templates must not stand in for those of Python's modules.
file(CONFIGURE OUTPUT exports.map CONTENT "{ global: wavecheck_*; local: *; };\n")
target_link_options(wavecheck_python PRIVATE
  LINKER:--version-script=${CMAKE_CURRENT_BINARY_DIR}/exports.map)
add_dependencies(wavecheck wavecheck_python)

file(CREATE_LINK ${CMAKE_CURRENT_SOURCE_DIR} ${WAVECHECK_SUPPORT_DIR}/python SYMBOLIC)
