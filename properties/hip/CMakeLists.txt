# An ordinary HIP program, linked to the real runtime, whose tests run under `wavecheck run`.
wavecheck_hip_program(hip_test_kernels SHARED SOURCES kernels.hip ARCHS gfx942 FLAGS -O2 -g)
wavecheck_hip_code_object(hip_test_module SOURCE module.hip ARCHS gfx942 gfx90a FLAGS -O2)

set(CMAKE_CROSSCOMPILING_EMULATOR $<TARGET_FILE:wavecheck> run --)
wavecheck_tests(hip
  SOURCES device_test.cpp launch_test.cpp memory_test.cpp
  LIBRARIES hip_test_kernels wavecheck::toolchain ${WAVECHECK_HIP_LIBRARY})
unset(CMAKE_CROSSCOMPILING_EMULATOR)
target_include_directories(test_hip SYSTEM PRIVATE ${WAVECHECK_HIP_INCLUDE_DIR})
target_compile_definitions(test_hip PRIVATE __HIP_PLATFORM_AMD__
  MODULE_STEM="${CMAKE_CURRENT_BINARY_DIR}/hip_test_module")
add_dependencies(test_hip wavecheck hip_test_module)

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
