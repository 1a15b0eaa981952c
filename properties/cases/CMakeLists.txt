# Each folder holds programs with one fault of its kind, which -DFIXED removes. A program's first
# line names its target, and "// fault" marks the lines that a report may name.

# For wrong-result, the program's own check fails. The others are kinds of finding.
set(kinds_that_show out-of-bounds wrong-result)

function(add_case source arch expectation)
  cmake_path(GET source STEM stem)
  set(name case_${stem}_${expectation})
  wavecheck_hip_program(${name} SOURCES ${source} ARCHS ${arch} FLAGS -O2 -g ${ARGN})
  add_test(NAME "cases: ${stem} is ${expectation}"
    COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/expect
      $<TARGET_FILE:wavecheck> $<TARGET_FILE:${name}> ${source} ${expectation})
  add_dependencies(cases ${name})
endfunction()

add_custom_target(cases)
file(GLOB sources CONFIGURE_DEPENDS */*.hip)
foreach(source IN LISTS sources)
  file(STRINGS ${source} arch LIMIT_COUNT 1)
  string(REPLACE "// arch: " "" arch ${arch})
  string(REGEX REPLACE ".*/([^/]+)/[^/]+$" "\\1" kind ${source})
  add_case(${source} ${arch} clean -DFIXED)
  if(kind IN_LIST kinds_that_show)
    add_case(${source} ${arch} ${kind})
  endif()
endforeach()
