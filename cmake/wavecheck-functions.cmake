# The functions that other projects get, from find_package and from FetchContent alike.
# docs/guides/cmake.md describes them.

function(_wavecheck_check_arguments function)
  if(DEFINED arg_UNPARSED_ARGUMENTS)
    message(FATAL_ERROR "${function} does not know the arguments: ${arg_UNPARSED_ARGUMENTS}")
  endif()
  foreach(keyword IN LISTS ARGN)
    if("${arg_${keyword}}" STREQUAL "")
      message(FATAL_ERROR "${function} needs ${keyword}")
    endif()
  endforeach()
endfunction()

# Sets `rocm_flag` and `hip_library` for the ROCm that FLAGS or ROCM_PATH names, or else the default.
function(_wavecheck_choose_rocm)
  # The environment is remembered, since the build tool may run CMake again without it.
  if(NOT "$ENV{ROCM_PATH}" STREQUAL "")
    set(WAVECHECK_ROCM_PATH "$ENV{ROCM_PATH}" CACHE INTERNAL "")
  endif()
  set(rocm "${WAVECHECK_ROCM_PATH}")
  if(";${ARGN}" MATCHES ".*;--rocm-path[=;]([^;]+)")
    set(rocm "${CMAKE_MATCH_1}")
  elseif(ROCM_PATH)
    set(rocm "${ROCM_PATH}")
  endif()

  if(rocm STREQUAL "")
    find_library(WAVECHECK_HIP_LIBRARY amdhip64
      HINTS ENV HIP_PATH /opt/rocm PATH_SUFFIXES lib REQUIRED)
    set(rocm_flag "" PARENT_SCOPE)
    set(hip_library ${WAVECHECK_HIP_LIBRARY} PARENT_SCOPE)
    return()
  endif()
  cmake_path(ABSOLUTE_PATH rocm)
  find_library(wavecheck_rocms_library amdhip64 PATHS ${rocm}
    PATH_SUFFIXES lib lib64 lib/x86_64-linux-gnu NO_DEFAULT_PATH NO_CACHE)
  if(NOT wavecheck_rocms_library)
    # A tree of headers alone: the drop-in library has the entry points of every version.
    cmake_path(SET wavecheck_rocms_library NORMALIZE
      ${WAVECHECK_EXECUTABLE}/../../lib/wavecheck/libamdhip64.so)
  endif()
  set(rocm_flag --rocm-path=${rocm} PARENT_SCOPE)
  set(hip_library ${wavecheck_rocms_library} PARENT_SCOPE)
endfunction()

# wavecheck_add_executable(NAME SOURCES FILE... ARCHS ARCH... [FLAGS FLAG...])
function(wavecheck_add_executable name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "SOURCES;ARCHS;FLAGS")
  _wavecheck_check_arguments(wavecheck_add_executable SOURCES ARCHS)
  _wavecheck_choose_rocm(${arg_FLAGS})

  list(TRANSFORM arg_ARCHS PREPEND --offload-arch= OUTPUT_VARIABLE arch_flags)
  set(includes "$<TARGET_PROPERTY:${name},INCLUDE_DIRECTORIES>")
  set(definitions "$<TARGET_PROPERTY:${name},COMPILE_DEFINITIONS>")
  set(standard "$<TARGET_PROPERTY:${name},CXX_STANDARD>")
  set(folder ${CMAKE_CURRENT_BINARY_DIR}/CMakeFiles/${name}.hip)
  file(MAKE_DIRECTORY ${folder})
  set(objects "")
  foreach(source IN LISTS arg_SOURCES)
    cmake_path(ABSOLUTE_PATH source NORMALIZE)
    cmake_path(GET source FILENAME file_name)
    # Sources in different folders may have one name.
    list(LENGTH objects number)
    set(object ${folder}/${number}.${file_name}.o)
    add_custom_command(OUTPUT ${object}
      COMMAND wavecheck::wavecheck cc ${arch_flags} -O2 -g -fPIC
        "$<$<BOOL:${standard}>:-std=c++${standard}>"
        "$<$<BOOL:${includes}>:-I$<JOIN:${includes},;-I>>"
        "$<$<BOOL:${definitions}>:-D$<JOIN:${definitions},;-D>>"
        ${arg_FLAGS} ${rocm_flag} -MD -MF ${object}.d -c ${source} -o ${object}
      DEPENDS ${source} DEPFILE ${object}.d
      COMMENT "Building HIP ${file_name}" COMMAND_EXPAND_LISTS VERBATIM)
    list(APPEND objects ${object})
  endforeach()

  add_executable(${name} ${objects})
  set_target_properties(${name} PROPERTIES LINKER_LANGUAGE CXX WAVECHECK_ARCHS "${arg_ARCHS}")
  # Not target_link_libraries, which would tie the caller to one of its two signatures.
  set_property(TARGET ${name} APPEND PROPERTY LINK_LIBRARIES ${hip_library})
endfunction()

# wavecheck_add_test(NAME NAME COMMAND PROGRAM [ARGUMENT...] [ARCHS ARCH...] [THREADS N]
#                    [OPTIONS OPTION...] [PROPERTIES NAME VALUE...])
function(wavecheck_add_test)
  cmake_parse_arguments(PARSE_ARGV 0 arg "" "NAME;THREADS" "COMMAND;ARCHS;OPTIONS;PROPERTIES")
  _wavecheck_check_arguments(wavecheck_add_test NAME COMMAND)
  list(GET arg_COMMAND 0 program)
  if(TARGET ${program})
    get_target_property(built_for ${program} WAVECHECK_ARCHS)
    if(built_for AND NOT arg_ARCHS)
      set(arg_ARCHS ${built_for})
    endif()
    # This keeps an argument that holds a semicolon in one piece, which list() would not.
    string(LENGTH ${program} length)
    string(SUBSTRING "${arg_COMMAND}" ${length} -1 arguments)
    set(arg_COMMAND "$<TARGET_FILE:${program}>${arguments}")
  endif()
  _wavecheck_check_arguments(wavecheck_add_test ARCHS)
  if(NOT DEFINED arg_THREADS)
    set(arg_THREADS 1)
  endif()

  foreach(arch IN LISTS arg_ARCHS)
    set(test "${arg_NAME}.${arch}")
    string(REPLACE "<ARCH>" ${arch} options "${arg_OPTIONS}")
    add_test(NAME ${test} COMMAND ${WAVECHECK_EXECUTABLE} run --arch ${arch}
      --threads ${arg_THREADS} ${options} -- ${arg_COMMAND})
    set_tests_properties(${test} PROPERTIES PROCESSORS ${arg_THREADS} ${arg_PROPERTIES})
    set_property(TEST ${test} APPEND PROPERTY LABELS wavecheck ${arch})
  endforeach()
endfunction()

# wavecheck_run_tests_of(TARGET [ARCH ARCH] [THREADS N] [OPTIONS OPTION...])
function(wavecheck_run_tests_of target)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "ARCH;THREADS" "OPTIONS")
  _wavecheck_check_arguments(wavecheck_run_tests_of)
  if(DEFINED arg_ARCH)
    list(PREPEND arg_OPTIONS --arch ${arg_ARCH})
  endif()
  if(NOT DEFINED arg_THREADS)
    set(arg_THREADS 1)
  endif()
  # Discovery runs the program to list its cases, which launches no kernel.
  set(command ${WAVECHECK_EXECUTABLE} run --allow-empty --threads ${arg_THREADS} ${arg_OPTIONS} --)
  # Catch2 reads only the first. From CMake 3.29 on, its own commands may read only the second.
  set_target_properties(${target} PROPERTIES
    CROSSCOMPILING_EMULATOR "${command}" TEST_LAUNCHER "${command}")
  get_target_property(is_installed wavecheck::wavecheck IMPORTED)
  if(NOT is_installed)
    add_dependencies(${target} wavecheck::wavecheck)
  endif()
endfunction()
