# Each folder holds programs with one fault of its kind, which -DFIXED removes. A program's first
# line names its targets ("// arch: gfx90a gfx1201", or "all"), and "// fault" marks the lines that
# a report may name. A program without such a line is correct as it stands: it tempts its folder's
# checker to a false alarm. A second line "// flags: -O0" replaces -O2. As under `wavecheck cc`,
# a program has bounds checks unless those flags have --exact-code.

# For wrong-result, the program's own check fails. The others are kinds of finding.
set(kinds_that_show
  api-error
  barrier-divergence
  dropped-access
  global-race
  hang
  hazard
  host-race
  inactive-lane
  invalid-float
  lds-race
  leak
  misaligned
  missing-wait
  nondeterministic
  out-of-bounds
  same-value-race
  uninitialized
  unwritten-output
  use-after-free
  wrong-result
)

function(add_case source archs expectation)
  cmake_path(GET source STEM stem)
  set(name case_${stem}_${expectation})
  wavecheck_hip_program(${name} SOURCES ${source} ARCHS ${archs} FLAGS -g ${ARGN})
  if("${ARGN}" MATCHES "-fsanitize=(address|thread)")
    target_link_options(${name} PRIVATE ${CMAKE_MATCH_0})
  endif()
  add_test(NAME "cases: ${stem} is ${expectation}"
    COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/expect
      $<TARGET_FILE:wavecheck> $<TARGET_FILE:${name}> ${source} ${expectation} ${archs})
  add_dependencies(cases ${name})
endfunction()

add_custom_target(cases)
file(GLOB sources CONFIGURE_DEPENDS */*.hip)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${sources})
foreach(source IN LISTS sources)
  file(STRINGS ${source} archs LIMIT_COUNT 1)
  string(REPLACE "all" "gfx90a gfx942 gfx950 gfx1100 gfx1201 gfx1250" archs "${archs}")
  string(REGEX MATCHALL "gfx[0-9a-z]+" archs "${archs}")
  file(STRINGS ${source} flags REGEX "^// flags: ")
  string(REGEX MATCHALL "-[^ ]+" flags "-O2 ${flags}")
  if(NOT "--exact-code" IN_LIST flags)
    list(APPEND flags ${WAVECHECK_BOUNDS_CHECKS_FLAGS})
  endif()
  list(REMOVE_ITEM flags --exact-code)
  # The program's own sanitizer needs the same compiler's runtime, and no other sanitizer.
  if(flags MATCHES "-fsanitize=(address|thread)" AND
      (WAVECHECK_SANITIZE OR NOT CMAKE_CXX_COMPILER_ID STREQUAL Clang))
    continue()
  endif()
  file(STRINGS ${source} faults REGEX "// fault")
  string(REGEX REPLACE ".*/([^/]+)/[^/]+$" "\\1" kind ${source})
  add_case(${source} "${archs}" clean ${flags} -DFIXED)
  if(faults AND kind IN_LIST kinds_that_show)
    add_case(${source} "${archs}" ${kind} ${flags})
  endif()
endforeach()
