# What the Python package calls, through ctypes.
add_library(wavecheck_python MODULE bridge.cpp launch_memory.cpp runtime_news.cpp session.cpp
  storages.cpp tensor_view.cpp torch_hooks.cpp view_checker.cpp)
wavecheck_configure(wavecheck_python)
# These run once a launch, and their JSON is slow to optimise further.
set_source_files_properties(bridge.cpp launch_memory.cpp session.cpp PROPERTIES COMPILE_OPTIONS -O1)
target_link_libraries(wavecheck_python PRIVATE
  nlohmann_json::nlohmann_json wavecheck::saved wavecheck::spool wavecheck::runtime)
# Its copies of the standard library's templates must not stand in for those of Python's modules.
file(CONFIGURE OUTPUT exports.map CONTENT "{ global: wavecheck_*; local: *; };\n")
target_link_options(wavecheck_python PRIVATE
  LINKER:--version-script=${CMAKE_CURRENT_BINARY_DIR}/exports.map)

# What Python libraries run to learn about the GPU.
add_executable(wavecheck_rocminfo rocm_tools/rocminfo.cpp)
wavecheck_configure(wavecheck_rocminfo)
target_link_libraries(wavecheck_rocminfo PRIVATE wavecheck::spool wavecheck::target)
set_target_properties(wavecheck_rocminfo PROPERTIES OUTPUT_NAME rocminfo
  RUNTIME_OUTPUT_DIRECTORY $<1:${WAVECHECK_SUPPORT_DIR}/bin>)
foreach(script hipconfig rocm-smi)
  configure_file(rocm_tools/${script} ${WAVECHECK_SUPPORT_DIR}/bin/${script} COPYONLY)
endforeach()

add_dependencies(wavecheck wavecheck_python wavecheck_rocminfo)

file(CREATE_LINK ${CMAKE_CURRENT_SOURCE_DIR} ${WAVECHECK_SUPPORT_DIR}/python SYMBOLIC)
