# An ordinary HIP program, linked to the real runtime, whose tests run under `wavecheck run`.
wavecheck_hip_program(hip_test_kernels SHARED SOURCES kernels.hip ARCHS gfx942 FLAGS -O2 -g)
wavecheck_hip_code_object(hip_test_module SOURCE module.hip ARCHS gfx942 gfx90a FLAGS -O2)

set(CMAKE_CROSSCOMPILING_EMULATOR $<TARGET_FILE:wavecheck> run --allow-empty
  --suppress ${CMAKE_CURRENT_SOURCE_DIR}/provoked.txt --)
wavecheck_tests(hip
  SOURCES device_test.cpp graph_test.cpp launch_test.cpp memory_test.cpp stream_test.cpp
  LIBRARIES hip_test_kernels wavecheck::toolchain ${WAVECHECK_HIP_LIBRARY})
unset(CMAKE_CROSSCOMPILING_EMULATOR)
if(WAVECHECK_SANITIZE)
  # It passes numbers that HIP's enumerations lack, as a C program may.
  set_source_files_properties(device_test.cpp PROPERTIES COMPILE_OPTIONS -fno-sanitize=enum)
endif()
target_include_directories(test_hip SYSTEM PRIVATE ${WAVECHECK_HIP_INCLUDE_DIR})
target_compile_definitions(test_hip PRIVATE __HIP_PLATFORM_AMD__
  MODULE_STEM="${CMAKE_CURRENT_BINARY_DIR}/hip_test_module")
add_dependencies(test_hip wavecheck hip_test_module)

# Programs whose findings, status or way of being built is what is tested.
add_executable(hip_errors errors.cpp)
target_compile_options(hip_errors PRIVATE -O0 -g)
add_executable(hip_misuse misuse.cpp)
add_executable(hip_orders orders.cpp)
add_executable(hip_plugin_host plugin_host.cpp)
add_library(hip_slow_plugin MODULE slow_plugin.cpp)
foreach(program hip_errors hip_misuse hip_orders hip_plugin_host hip_slow_plugin)
  wavecheck_configure(${program})
  target_include_directories(${program} SYSTEM PRIVATE ${WAVECHECK_HIP_INCLUDE_DIR})
  target_compile_definitions(${program} PRIVATE __HIP_PLATFORM_AMD__)
  target_link_libraries(${program} PRIVATE
    hip_test_kernels ${WAVECHECK_HIP_LIBRARY} ${CMAKE_DL_LIBS})
endforeach()
if(WAVECHECK_SANITIZE)
  # What `wavecheck cc` builds for it has the shared runtime, and a process can have only one.
  target_link_options(hip_plugin_host PRIVATE
    -shared-libsan LINKER:-rpath,${WAVECHECK_SANITIZER_DIR})
endif()
add_executable(hip_device_name device_name.cpp)
wavecheck_configure(hip_device_name)
target_include_directories(hip_device_name SYSTEM PRIVATE ${WAVECHECK_HIP_INCLUDE_DIR})
target_compile_definitions(hip_device_name PRIVATE __HIP_PLATFORM_AMD__)
target_link_libraries(hip_device_name PRIVATE ${WAVECHECK_HIP_LIBRARY})
wavecheck_tests(hip_programs SOURCES errors_test.cpp programs_test.cpp
  LIBRARIES wavecheck::finding wavecheck::toolchain)
target_compile_definitions(test_hip_programs PRIVATE
  DEVICE_NAME="$<TARGET_FILE:hip_device_name>"
  ERRORS="$<TARGET_FILE:hip_errors>"
  MISUSE="$<TARGET_FILE:hip_misuse>"
  MODULE_STEM="${CMAKE_CURRENT_BINARY_DIR}/hip_test_module"
  ORDERS="$<TARGET_FILE:hip_orders>"
  PLUGIN_HOST="$<TARGET_FILE:hip_plugin_host>"
  SLOW_PLUGIN="$<TARGET_FILE:hip_slow_plugin>"
  SOURCE_DIR="${CMAKE_CURRENT_SOURCE_DIR}"
  WAVECHECK="$<TARGET_FILE:wavecheck>")
add_dependencies(test_hip_programs hip_device_name
  hip_errors hip_misuse hip_orders hip_plugin_host hip_slow_plugin hip_test_module wavecheck)

wavecheck_tests(hip_abi SOURCES abi_test.cpp LIBRARIES wavecheck::toolchain ${CMAKE_DL_LIBS})
target_compile_definitions(test_hip_abi PRIVATE
  REAL_LIBRARY="${WAVECHECK_HIP_LIBRARY}" NM="${CMAKE_NM}")
add_dependencies(test_hip_abi wavecheck_hip)

find_path(WAVECHECK_ROCPRIM_INCLUDE_DIR rocprim/rocprim.hpp
  HINTS ${WAVECHECK_HIP_INCLUDE_DIR} REQUIRED)
wavecheck_hip_program(rocprim_driver SOURCES rocprim.hip ARCHS gfx942
  FLAGS -O2 -idirafter ${WAVECHECK_ROCPRIM_INCLUDE_DIR})
foreach(algorithm reduce scan radix_sort)
  add_test(NAME "hip: rocPRIM's ${algorithm} gives the host's result"
    COMMAND wavecheck run --timeout 120 -- $<TARGET_FILE:rocprim_driver> ${algorithm})
endforeach()

add_subdirectory(work)
