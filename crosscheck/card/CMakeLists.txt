wavecheck_library(card
  SOURCES rerun.cpp runtime.cpp
  PUBLIC wavecheck::saved
  PRIVATE fmt::fmt ${CMAKE_DL_LIBS})

add_library(wavecheck_record MODULE
  allocations.cpp
  interposed_launches.cpp
  interposed_objects.cpp
  interposer.cpp
  kernels.cpp
  own_arc4random.cpp
  own_fmt.cpp
  recorder.cpp)
wavecheck_configure(wavecheck_record)
target_link_libraries(wavecheck_record PRIVATE wavecheck::card fmt::fmt ${CMAKE_DL_LIBS})
# It is loaded before all else. With the system's libstdc++, it would keep a Python from conda from
# loading its own, which is newer and which its Triton needs.
file(CONFIGURE OUTPUT exports.map
  CONTENT "{ global: hip*; __hip*; _Z24hipExtModuleLaunchKernel*; dlsym; local: *; };\n")
target_link_options(wavecheck_record PRIVATE -static-libstdc++ -static-libgcc LINKER:--as-needed
  LINKER:-Bsymbolic LINKER:--version-script=${CMAKE_CURRENT_BINARY_DIR}/exports.map)
set_source_files_properties(interposer.cpp PROPERTIES COMPILE_OPTIONS -O2)
set_target_properties(wavecheck_record PROPERTIES LIBRARY_OUTPUT_DIRECTORY $<1:${WAVECHECK_SUPPORT_DIR}>)
