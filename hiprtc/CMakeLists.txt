# hipRTC. ROCm has it in libhiprtc.so and, up to HIP 6, in libamdhip64.so too; so do the drop-ins.
add_library(wavecheck_hiprtc_api OBJECT api.cpp linker.cpp program.cpp runtime.cpp)
wavecheck_configure(wavecheck_hiprtc_api)
target_link_libraries(wavecheck_hiprtc_api PRIVATE wavecheck::toolchain ${CMAKE_DL_LIBS})

add_library(wavecheck_hiprtc SHARED)
target_link_libraries(wavecheck_hiprtc PRIVATE wavecheck_hiprtc_api)
file(CONFIGURE OUTPUT exports.map CONTENT "{ global: hiprtc*; local: *; };\n")
target_link_options(wavecheck_hiprtc PRIVATE LINKER:--as-needed
  LINKER:--version-script=${CMAKE_CURRENT_BINARY_DIR}/exports.map)
set_target_properties(wavecheck_hiprtc PROPERTIES OUTPUT_NAME hiprtc
  LIBRARY_OUTPUT_DIRECTORY $<1:${WAVECHECK_SUPPORT_DIR}>)
foreach(major 5 6 7)
  file(CREATE_LINK libhiprtc.so ${WAVECHECK_SUPPORT_DIR}/libhiprtc.so.${major} SYMBOLIC)
endforeach()

target_link_libraries(wavecheck_hip PRIVATE wavecheck_hiprtc_api)
add_dependencies(wavecheck wavecheck_hiprtc)
