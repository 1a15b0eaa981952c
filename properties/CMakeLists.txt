add_subdirectory(harness)

if(NOT WAVECHECK_TESTS)
  return()
endif()

find_package(Catch2 REQUIRED)
include(Catch)

# For support/python.sh.
set(sanitizer_runtime "")
if(WAVECHECK_SANITIZE MATCHES address)
  execute_process(COMMAND ${CMAKE_CXX_COMPILER} -print-file-name=libclang_rt.asan-x86_64.so
    OUTPUT_VARIABLE sanitizer_runtime OUTPUT_STRIP_TRAILING_WHITESPACE)
endif()

add_subdirectory(support)
add_subdirectory(harness/tests)

add_subdirectory(target)
add_subdirectory(wave)
add_subdirectory(toolchain)
add_subdirectory(matrix)
add_subdirectory(reference)
add_subdirectory(families)
add_subdirectory(mirror)
add_subdirectory(fuzz)
add_subdirectory(crosscheck)
add_subdirectory(finding)
add_subdirectory(isa)
add_subdirectory(check)
add_subdirectory(runtime)
add_subdirectory(differential)
add_subdirectory(mutation)
add_subdirectory(hostile)

add_subdirectory(cases)
add_subdirectory(cli)
add_subdirectory(hip)
add_subdirectory(number)
add_subdirectory(layout)
add_subdirectory(show)
add_subdirectory(triton)
add_subdirectory(package)
