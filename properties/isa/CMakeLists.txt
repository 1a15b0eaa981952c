wavecheck_hip_code_object(isa_v4 SOURCE kernels.hip ARCHS gfx942
  FLAGS -O2 -mcode-object-version=4 -Xoffload-linker --strip-all)
wavecheck_hip_code_object(isa_v5 SOURCE kernels.hip ARCHS gfx942 gfx1100
  FLAGS -O2 -mcode-object-version=5 -g -Xoffload-linker --compress-debug-sections=zlib)
wavecheck_hip_code_object(isa_v6 SOURCE kernels.hip ARCHS gfx942
  FLAGS -O2 -mcode-object-version=6 -mllvm -amdgpu-kernarg-preload-count=1)
set(bundle_flags --cuda-device-only -nogpuinc -nogpulib -O1 -mcode-object-version=6
  --offload-arch=gfx942:xnack+,gfx942:xnack-,gfx9-4-generic,gfx908)
set(bundles ${CMAKE_CURRENT_BINARY_DIR}/plain.bundle ${CMAKE_CURRENT_BINARY_DIR}/compressed.bundle)
set(compressions --no-offload-compress --offload-compress)
foreach(bundle compression IN ZIP_LISTS bundles compressions)
  wavecheck_compile_hip(${bundle} kernels.hip ${bundle_flags} ${compression})
endforeach()
add_custom_target(isa_bundles DEPENDS ${bundles})
wavecheck_hip_program(isa_units SHARED SOURCES first_unit.hip second_unit.hip ARCHS gfx942)

wavecheck_tests(isa
  SOURCES
    code_object_test.cpp
    command_test.cpp
    image_test.cpp
    listing_test.cpp
  LIBRARIES wavecheck::isa wavecheck::toolchain)
target_compile_definitions(test_isa PRIVATE WAVECHECK="$<TARGET_FILE:wavecheck>"
  WAVECHECK_FIXTURES="${CMAKE_CURRENT_BINARY_DIR}" WAVECHECK_SOURCES="${CMAKE_CURRENT_SOURCE_DIR}")
add_dependencies(test_isa isa_v4 isa_v5 isa_v6 isa_bundles isa_units runtime_kernels_v5
  runtime_wave64 wavecheck)
