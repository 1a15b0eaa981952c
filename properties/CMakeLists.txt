add_subdirectory(harness)

if(NOT WAVECHECK_TESTS)
  return()
endif()

find_package(Catch2 REQUIRED)
include(Catch)

add_subdirectory(support)
add_subdirectory(harness/tests)

add_subdirectory(target)
add_subdirectory(wave)
add_subdirectory(toolchain)
add_subdirectory(matrix)
add_subdirectory(reference)
add_subdirectory(pooling)
add_subdirectory(finding)
add_subdirectory(isa)
add_subdirectory(check)
add_subdirectory(runtime)

add_subdirectory(cases)
add_subdirectory(cli)
add_subdirectory(hip)
add_subdirectory(number)
add_subdirectory(layout)
add_subdirectory(show)
