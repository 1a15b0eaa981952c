wavecheck_tests(check SOURCES race_parts_test.cpp selection_test.cpp stray_access_test.cpp
  LIBRARIES wavecheck::check)

wavecheck_hip_code_object(race_protocols SOURCE protocols.hip
  ARCHS gfx90a gfx942 gfx950 gfx1100 gfx1201 gfx1250 gfx908 gfx1030 gfx906 FLAGS -O2 -g -std=c++20)
wavecheck_hip_code_object(tiled_accesses SOURCE tiled_accesses.hip
  ARCHS gfx942 gfx1100 gfx1201 FLAGS -O2)
wavecheck_hip_code_object(check_variables SOURCE variables.hip
  ARCHS gfx90a gfx942 gfx1100 gfx1250 FLAGS -O2 -g)
wavecheck_hip_code_object(unused_loads SOURCE unused_loads.hip
  ARCHS gfx90a gfx942 gfx1100 gfx1250 FLAGS -O2 -g)
foreach(name racing_lanes unused_across)
  wavecheck_hip_code_object(${name} SOURCE ${name}.hip ARCHS gfx90a gfx942 gfx1100 FLAGS -O2 -g)
  wavecheck_hip_code_object(${name}_O0 SOURCE ${name}.hip ARCHS gfx90a gfx942 gfx1100 FLAGS -O0 -g)
endforeach()
wavecheck_hip_code_object(scopes SOURCE scopes.hip ARCHS gfx942 gfx1100 gfx1201 gfx1250 FLAGS -O2)
wavecheck_hip_code_object(scopes_cu_mode SOURCE scopes.hip ARCHS gfx1100 gfx1201 FLAGS -O2 -mcumode)
wavecheck_hip_code_object(scopes_split SOURCE scopes.hip ARCHS gfx90a gfx942 FLAGS -O2 -mtgsplit)
wavecheck_hip_code_object(buffers SOURCE buffers.hip ARCHS gfx942 gfx1100 FLAGS -O2)
wavecheck_hip_code_object(equal_stores SOURCE equal_stores.hip ARCHS gfx942 gfx1100 FLAGS -O2 -g)
wavecheck_hip_code_object(unoptimised_flags SOURCE unoptimised_flags.hip
  ARCHS gfx90a gfx942 gfx1100 gfx1201 FLAGS -O0 -g)

# Lines that all race with each other, for blame.hip.
set(racing_lines 100)
foreach(line RANGE 1 ${racing_lines})
  string(APPEND racing_text "slots[thread() ^ ${line}] = ${line};\n")
endforeach()
file(CONFIGURE OUTPUT racing_lines.h CONTENT "${racing_text}")
set(library ${CMAKE_CURRENT_SOURCE_DIR}/library)
function(add_blame name)
  wavecheck_hip_code_object(blame_${name} SOURCE blame.hip ARCHS gfx942
    FLAGS -I${CMAKE_CURRENT_BINARY_DIR} ${ARGN})
endfunction()
add_blame(O2 -O2 -g -I${library})
add_blame(O0 -O0 -g -I${library})
add_blame(no_lines -O0 -I${library})
add_blame(isystem -O2 -gline-tables-only -grecord-command-line -isystem ${library})

wavecheck_tests(races
  SOURCES blame_test.cpp dropped_access_test.cpp harmless_race_test.cpp race_test.cpp
    scope_test.cpp tiled_race_test.cpp variables_test.cpp
  LIBRARIES wavecheck::runtime)
set_source_files_properties(blame_test.cpp PROPERTIES
  COMPILE_DEFINITIONS WAVECHECK_RACING_LINES=${racing_lines})
target_compile_definitions(test_races PRIVATE
  WAVECHECK_FIXTURES="${CMAKE_CURRENT_BINARY_DIR}" WAVECHECK_SOURCES="${CMAKE_CURRENT_SOURCE_DIR}")
add_dependencies(test_races
  blame_O0 blame_O2 blame_isystem blame_no_lines buffers check_variables
  equal_stores race_protocols racing_lanes racing_lanes_O0 scopes scopes_cu_mode scopes_split
  tiled_accesses unoptimised_flags unused_across unused_across_O0 unused_loads)

wavecheck_tests(timing
  SOURCES alu_hazard_test.cpp hazard_test.cpp missing_wait_test.cpp profiler_test.cpp
    progress/barrier_divergence_test.cpp timing_bench.cpp
  LIBRARIES fmt::fmt wavecheck::check wavecheck::rig)

wavecheck_tests(values
  SOURCES values/bench.cpp values/inactive_lane_test.cpp values/invalid_float_test.cpp
    values/unwritten_output_test.cpp
  LIBRARIES wavecheck::check wavecheck::rig)
