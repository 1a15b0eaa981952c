# These use wavecheck as a stranger would: installed, or as the README says.
set(environment WAVECHECK=${WAVECHECK_EXECUTABLE} CXX=${CMAKE_CXX_COMPILER}
  CMAKE_GENERATOR=${CMAKE_GENERATOR} "CXXFLAGS=${CMAKE_CXX_FLAGS}"
  SANITIZER_RUNTIME=${WAVECHECK_SANITIZER_RUNTIME})

function(add_script_test name script)
  add_test(NAME "package: ${name}" COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/${script} ${ARGN})
  set_tests_properties("package: ${name}" PROPERTIES TIMEOUT 600 SKIP_RETURN_CODE 77
    ENVIRONMENT "${environment}")
endfunction()

add_script_test("every command's help has an example" help_test)
add_script_test("the README's commands print what it shows" readme_test)
add_script_test("the manual's links and its table of pages are whole" manual_test)
add_script_test("an outside project can fetch the source" subproject_test)
add_script_test("the GitHub Action is clean under actionlint" action_test)
if(WAVECHECK_INSTALL)
  add_script_test("an outside project works with a moved installation" installed_test
    ${wavecheck_BINARY_DIR})
  add_script_test("the tutorial's commands print what it shows" tutorial_test
    ${wavecheck_BINARY_DIR})
  add_script_test("the wheel works in a fresh environment" wheel_test ${wavecheck_BINARY_DIR})
endif()
