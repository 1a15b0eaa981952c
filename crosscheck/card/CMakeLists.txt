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
  recorder.cpp)
wavecheck_configure(wavecheck_record)
target_link_libraries(wavecheck_record PRIVATE wavecheck::card fmt::fmt ${CMAKE_DL_LIBS})
target_link_options(wavecheck_record PRIVATE LINKER:-Bsymbolic)
set_source_files_properties(interposer.cpp PROPERTIES COMPILE_OPTIONS -O2)
set_target_properties(wavecheck_record PROPERTIES LIBRARY_OUTPUT_DIRECTORY $<1:${WAVECHECK_SUPPORT_DIR}>)
