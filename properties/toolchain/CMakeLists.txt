wavecheck_hip_program(headers_optimised SOURCES headers.hip
  ARCHS gfx90a gfx942 gfx950 gfx1100 gfx1201 gfx1250 FLAGS -O2 -Xarch_host -frounding-math)
wavecheck_hip_program(headers_unoptimised SOURCES headers.hip ARCHS gfx1201 FLAGS -O0)

wavecheck_tests(toolchain SOURCES rocm_test.cpp toolchain_test.cpp LIBRARIES wavecheck::toolchain)
target_compile_definitions(test_toolchain PRIVATE
  HEADERS_OPTIMISED="$<TARGET_FILE:headers_optimised>"
  HEADERS_UNOPTIMISED="$<TARGET_FILE:headers_unoptimised>"
  WAVECHECK="$<TARGET_FILE:wavecheck>")
add_dependencies(test_toolchain headers_optimised headers_unoptimised wavecheck)
