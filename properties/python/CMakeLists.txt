# Any further arguments start the Python.
function(add_triton_test name arch)
  add_test(NAME "triton: ${name} on ${arch}"
    COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/run ${CMAKE_CURRENT_SOURCE_DIR}/${name}_test.py ${ARGN})
  # Triton builds its own launcher, and its encoder of TDM descriptors, with $CC.
  set(environment ARCH=${arch} CC=${CMAKE_C_COMPILER} PYTHONPATH=${WAVECHECK_SUPPORT_DIR}/python
    WAVECHECK=${WAVECHECK_EXECUTABLE} SANITIZER_RUNTIME=${WAVECHECK_SANITIZER_RUNTIME})
  set_tests_properties("triton: ${name} on ${arch}"
    PROPERTIES SKIP_RETURN_CODE 77 TIMEOUT 300 ENVIRONMENT "${environment}")
endfunction()

foreach(arch gfx90a gfx942 gfx950 gfx1100 gfx1201 gfx1250)
  add_triton_test(kernel ${arch})
endforeach()
add_triton_test(module gfx942)
add_triton_test(launcher gfx950 ${WAVECHECK_EXECUTABLE} run --arch gfx950 --)

foreach(folder pytorch whole_runs)
  add_test(NAME "pytest: ${folder}"
    COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/run_pytest ${CMAKE_CURRENT_SOURCE_DIR}/${folder})
  set(environment CC=${CMAKE_C_COMPILER} PYTHONPATH=${WAVECHECK_SUPPORT_DIR}/python
    WAVECHECK=${WAVECHECK_EXECUTABLE} SANITIZER_RUNTIME=${WAVECHECK_SANITIZER_RUNTIME})
  set_tests_properties("pytest: ${folder}"
    PROPERTIES SKIP_RETURN_CODE 77 TIMEOUT 900 ENVIRONMENT "${environment}")
endforeach()
