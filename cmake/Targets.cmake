# How wavecheck's own libraries, programs and test suites are declared.

set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_CXX_VISIBILITY_PRESET hidden)
set(CMAKE_VISIBILITY_INLINES_HIDDEN ON)

# Whatever the including project builds with, the model must be fast and its arithmetic exact.
if(NOT PROJECT_IS_TOP_LEVEL)
  add_compile_options(-fno-fast-math "$<$<NOT:$<CONFIG:Release>>:-O3;-g0;-DNDEBUG>")
endif()

if(WAVECHECK_SANITIZE)
  # In the flags, so that the tests which build an outside project pass them on.
  string(APPEND CMAKE_CXX_FLAGS " -fsanitize=${WAVECHECK_SANITIZE} -fno-sanitize-recover=all")
  # What a process that is built without those flags must load before any of wavecheck's libraries.
  set(sanitizer asan)
  if(WAVECHECK_SANITIZE MATCHES thread)
    set(sanitizer tsan)
  endif()
  execute_process(COMMAND ${CMAKE_CXX_COMPILER} -print-file-name=libclang_rt.${sanitizer}-x86_64.so
    OUTPUT_VARIABLE WAVECHECK_SANITIZER_RUNTIME OUTPUT_STRIP_TRAILING_WHITESPACE)
  cmake_path(GET WAVECHECK_SANITIZER_RUNTIME PARENT_PATH WAVECHECK_SANITIZER_DIR)
endif()

function(wavecheck_configure target)
  target_compile_features(${target} PUBLIC cxx_std_20)
  target_include_directories(${target} PUBLIC
    $<BUILD_INTERFACE:${wavecheck_SOURCE_DIR}> $<BUILD_INTERFACE:${wavecheck_SOURCE_DIR}/include>)
  # A fused multiply-add is always written out, so that every CPU gives the same bits.
  target_compile_options(${target} PRIVATE
    -Wall -Wextra -Wconversion $<$<BOOL:${WAVECHECK_WERROR}>:-Werror>
    -Wno-missing-field-initializers -ffp-contract=off)
  if(CMAKE_CXX_COMPILER_ID STREQUAL GNU)
    target_compile_options(${target} PRIVATE -Wno-restrict) # g++ 12 misjudges "text" + std::string
  endif()
endfunction()

# wavecheck_library(NAME SOURCES ... [PUBLIC ...] [PRIVATE ...]) makes wavecheck::NAME.
function(wavecheck_library name)
  cmake_parse_arguments(arg "" "" "SOURCES;PUBLIC;PRIVATE" ${ARGN})
  add_library(wavecheck_${name} STATIC ${arg_SOURCES})
  add_library(wavecheck::${name} ALIAS wavecheck_${name})
  wavecheck_configure(wavecheck_${name})
  target_link_libraries(wavecheck_${name} PUBLIC ${arg_PUBLIC} PRIVATE ${arg_PRIVATE})
endfunction()

# wavecheck_embed(OUTPUT PATH...) makes OUTPUT, in the current binary directory, with an initialiser
# {"path", "text"} for each of these files of the source tree.
function(wavecheck_embed output)
  set(script ${wavecheck_SOURCE_DIR}/cmake/embed.cmake)
  list(TRANSFORM ARGN PREPEND ${wavecheck_SOURCE_DIR}/ OUTPUT_VARIABLE files)
  add_custom_command(OUTPUT ${output}
    COMMAND ${CMAKE_COMMAND} -DROOT=${wavecheck_SOURCE_DIR} "-DFILES=${ARGN}" -DOUTPUT=${output}
      -P ${script}
    DEPENDS ${script} ${files} VERBATIM)
endfunction()

# wavecheck_tests(NAME SOURCES ... LIBRARIES ...) makes test_NAME; CTest calls its cases "NAME:...".
function(wavecheck_tests name)
  cmake_parse_arguments(arg "" "" "SOURCES;LIBRARIES" ${ARGN})
  add_executable(test_${name} ${arg_SOURCES})
  wavecheck_configure(test_${name})
  # Test bodies are long and run once: optimising them costs more than it saves.
  target_compile_options(test_${name} PRIVATE -O0)
  target_link_libraries(test_${name} PRIVATE wavecheck::test_support ${arg_LIBRARIES})
  catch_discover_tests(test_${name} TEST_PREFIX "${name}:"
    PROPERTIES SKIP_RETURN_CODE 77 TIMEOUT 300 ENVIRONMENT "RC_PARAMS=seed=1")
endfunction()
