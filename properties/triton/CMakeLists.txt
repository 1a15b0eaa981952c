function(add_triton_test name arch)
  add_test(NAME "triton: ${name} on ${arch}"
    COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/run
      $<TARGET_FILE:wavecheck> ${arch} ${CMAKE_CURRENT_SOURCE_DIR}/${name}_test.py)
  # Triton builds its launcher with $CC.
  set_tests_properties("triton: ${name} on ${arch}"
    PROPERTIES SKIP_RETURN_CODE 77 TIMEOUT 300 ENVIRONMENT CC=${CMAKE_C_COMPILER})
endfunction()

foreach(arch gfx942 gfx950 gfx1100 gfx1201 gfx1250)
  add_triton_test(kernel ${arch})
endforeach()
add_triton_test(launcher gfx950)
