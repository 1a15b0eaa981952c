# Finds hipRTC with dlopen, as Python packages do.
add_executable(hiprtc_client client.cpp)
wavecheck_configure(hiprtc_client)
if(WAVECHECK_SANITIZE)
  # It has no header, so UBSan would take its calls for ones of a wrong type.
  target_compile_options(hiprtc_client PRIVATE -fno-sanitize=function)
endif()
target_link_libraries(hiprtc_client PRIVATE ${CMAKE_DL_LIBS})

wavecheck_tests(hiprtc SOURCES hiprtc_test.cpp LIBRARIES wavecheck_hiprtc wavecheck_hip
  wavecheck::toolchain)
target_include_directories(test_hiprtc SYSTEM PRIVATE ${WAVECHECK_HIP_INCLUDE_DIR})
target_compile_definitions(test_hiprtc PRIVATE __HIP_PLATFORM_AMD__
  AR="${CMAKE_AR}" CLIENT="$<TARGET_FILE:hiprtc_client>" WAVECHECK="$<TARGET_FILE:wavecheck>")
if(WAVECHECK_SANITIZE)
  # The library has its own names for hipRTC's types.
  target_compile_options(test_hiprtc PRIVATE -fno-sanitize=function)
endif()
add_dependencies(test_hiprtc hiprtc_client wavecheck)
