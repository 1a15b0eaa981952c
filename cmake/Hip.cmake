# The HIP toolchain: clang, lld, the HIP headers and the device libraries, from Debian or ROCm.
# Its flags are written to clang configuration files in lib/wavecheck, which the functions
# below and the run-time compiler of toolchain/ both read. HIP's own CMake package is not used,
# because on Debian it needs hipcc and an older clang. toolchain/rocm.cpp overrides these flags when
# the user names another ROCm.

set(rocm_hints ENV ROCM_PATH ENV HIP_PATH /opt/rocm)
find_program(WAVECHECK_HIP_CLANG NAMES clang++-22 clang++ amdclang++
  HINTS ${LLVM_TOOLS_BINARY_DIR} PATHS ${rocm_hints} PATH_SUFFIXES llvm/bin NAMES_PER_DIR REQUIRED)
file(REAL_PATH ${WAVECHECK_HIP_CLANG} clang_file)
cmake_path(GET clang_file PARENT_PATH clang_directory)
# clang runs the lld beside it for every code object.
find_program(WAVECHECK_HIP_LLD lld HINTS ${clang_directory} REQUIRED)
find_path(WAVECHECK_HIP_INCLUDE_DIR hip/hip_runtime.h
  HINTS ${rocm_hints} PATH_SUFFIXES include REQUIRED)
find_library(WAVECHECK_HIP_LIBRARY amdhip64 HINTS ${rocm_hints} PATH_SUFFIXES lib REQUIRED)
cmake_path(GET WAVECHECK_HIP_INCLUDE_DIR PARENT_PATH rocm_root)
cmake_path(GET WAVECHECK_HIP_LIBRARY PARENT_PATH hip_library_directory)
find_path(WAVECHECK_HIP_BITCODE_DIR ocml.bc
  HINTS ${rocm_root} ${hip_library_directory} ${clang_directory}/../lib/clang/22
  PATH_SUFFIXES amdgcn/bitcode lib/amdgcn/bitcode REQUIRED)
find_program(WAVECHECK_CCACHE ccache)

# Cached, so that the functions below also work in a project that includes this one.
set(WAVECHECK_SUPPORT_DIR ${wavecheck_BINARY_DIR}/lib/wavecheck CACHE INTERNAL "")

# Makes MODULE.bc, which defines an __oclc_NAME for each "NAME=TYPE VALUE".
function(wavecheck_write_constants module)
  # An earlier build may have copied the libraries' own module here, with its older time.
  if(EXISTS ${module}.bc AND ${module}.bc IS_NEWER_THAN ${CMAKE_CURRENT_FUNCTION_LIST_FILE})
    return()
  endif()
  list(TRANSFORM ARGN REPLACE "(.+)=(.+)" "@__oclc_\\1 = linkonce_odr hidden addrspace(4) constant \\2\n")
  file(WRITE ${module}.ll "target triple = \"amdgcn-amd-amdhsa\"\n" ${ARGN})
  execute_process(COMMAND ${WAVECHECK_HIP_CLANG} --target=amdgcn-amd-amdhsa -nogpulib
    -emit-llvm -c ${module}.ll -o ${module}.bc COMMAND_ERROR_IS_FATAL ANY)
  file(REMOVE ${module}.ll)
endfunction()

# Old device libraries predate our targets; all they lack is one small module for each.
function(wavecheck_prepare_device_libraries directory)
  file(GLOB libraries ${WAVECHECK_HIP_BITCODE_DIR}/*.bc)
  file(COPY ${libraries} DESTINATION ${directory} FOLLOW_SYMLINK_CHAIN
    REGEX "oclc_isa_version_[^/]*$" EXCLUDE)
  file(GLOB versions ${WAVECHECK_HIP_BITCODE_DIR}/oclc_isa_version_*.bc)
  # clang no longer links the module that defines __oclc_daz_opt, so the old processors need a new
  # module too. Those that are not modelled get one, since a build may name them beside ours.
  foreach(processor 803 900 902 904 906 908 909 90a 90c 942 950 1010 1011 1012 1013
      1030 1031 1032 1033 1034 1035 1036 1100 1101 1102 1103 1150 1151 1152 1153 1200 1201 1250 1251
      9-generic 9-4-generic 10-1-generic 10-3-generic 11-generic 12-generic)
    # gfx90a is 9010, and gfx10-3-generic is 10300.
    if(processor MATCHES "^([0-9]+)(-([0-9]))?-generic$")
      math(EXPR number "${CMAKE_MATCH_1} * 1000 + 0${CMAKE_MATCH_3} * 100")
    elseif(processor MATCHES "^([0-9]+)([0-9])(.)$")
      math(EXPR number "${CMAKE_MATCH_1} * 1000 + ${CMAKE_MATCH_2} * 100 + 0x${CMAKE_MATCH_3}")
    endif()
    list(FILTER versions EXCLUDE REGEX "_${processor}\\.bc$")
    wavecheck_write_constants(${directory}/oclc_isa_version_${processor}
      "ISA_version=i32 ${number}" "daz_opt=i8 0")
  endforeach()
  file(COPY ${versions} DESTINATION ${directory})
  # Generic processors need version 6 of code objects.
  wavecheck_write_constants(${directory}/oclc_abi_version_600 "ABI_version=i32 600")
endfunction()

# wavecheck_write_flags(NAME FLAG...) writes NAME.cfg, and keeps the flags in WAVECHECK_NAME_FLAGS.
function(wavecheck_write_flags name)
  list(JOIN ARGN "\"\n\"" text)
  file(CONFIGURE OUTPUT ${WAVECHECK_SUPPORT_DIR}/${name}.cfg CONTENT "\"${text}\"\n" @ONLY)
  # ccache cannot see into a configuration file. "$" marks what only the linker gets.
  list(FILTER ARGN EXCLUDE REGEX "^\\$")
  list(TRANSFORM ARGN REPLACE "<CFGDIR>" ${WAVECHECK_SUPPORT_DIR})
  string(TOUPPER ${name} name)
  set(WAVECHECK_${name}_FLAGS ${ARGN} CACHE INTERNAL "")
endfunction()

wavecheck_prepare_device_libraries(${WAVECHECK_SUPPORT_DIR}/bitcode)

# The device libraries' data layout is older than clang's, which is harmless.
set(common_flags --rocm-path=${rocm_root} --rocm-device-lib-path=<CFGDIR>/bitcode
  -Wno-linker-warnings)
if(NOT EXISTS ${WAVECHECK_HIP_BITCODE_DIR}/oclc_abi_version_600.bc)
  list(APPEND common_flags -mcode-object-version=5)
endif()

set(program_flags ${common_flags} -no-hip-rt)
if(WAVECHECK_SANITIZE)
  # libc's own atexit goes first: that of TSan would call into a library after it has been closed.
  list(APPEND program_flags
    $-Wl,-lc_nonshared,${WAVECHECK_SANITIZER_RUNTIME},-rpath,${WAVECHECK_SANITIZER_DIR})
endif()
list(APPEND program_flags $-L${hip_library_directory} $-lamdhip64)
if(NOT hip_library_directory IN_LIST CMAKE_CXX_IMPLICIT_LINK_DIRECTORIES)
  list(APPEND program_flags $-Wl,-rpath,${hip_library_directory})
endif()
foreach(header device_library_gaps.h hip5_compat.h hip_compat.h hiprtc_runtime.h)
  configure_file(${wavecheck_SOURCE_DIR}/toolchain/${header} ${WAVECHECK_SUPPORT_DIR} COPYONLY)
endforeach()
configure_file(${wavecheck_SOURCE_DIR}/include/wavecheck/annotate.h
  ${WAVECHECK_SUPPORT_DIR}/include/wavecheck/annotate.h COPYONLY)
list(APPEND program_flags -include <CFGDIR>/hip_compat.h -idirafter <CFGDIR>/include)
wavecheck_write_flags(program ${program_flags})
wavecheck_write_flags(code_object ${common_flags}
  --cuda-device-only --no-gpu-bundle-output -fuse-cuid=none)

# The driver refuses the sanitizer for this target, and -Xarch_device refuses -Xclang; -Wp gets past
# both. With "recover", a failed check calls the header's handler and the wave goes on, so no loop
# gains an exit that only some lanes take. One early pass would make vectors of small local arrays
# before they are checked; the back end still does so afterwards. toolchain/bounds_checks.hpp says what
# the last two flags are for.
configure_file(${wavecheck_SOURCE_DIR}/include/wavecheck/bounds_checks.h ${WAVECHECK_SUPPORT_DIR} COPYONLY)
wavecheck_write_flags(bounds_checks
  -Xarch_device -Wp,-fsanitize=local-bounds -Xarch_device -Wp,-fsanitize-recover=local-bounds
  -Xarch_device -mllvm=-opt-disable=amdgpu-promote-alloca-to-vector
  -include <CFGDIR>/bounds_checks.h
  -Xarch_device -fverify-intermediate-code -fno-crash-diagnostics)

function(wavecheck_compile_hip output source)
  cmake_path(ABSOLUTE_PATH source)
  cmake_path(GET output FILENAME name)
  set(launcher "")
  set(dependencies -MD -MF ${output}.d)
  if("--cuda-device-only" IN_LIST ARGN)
    # The driver gives -MD to the host side alone.
    set(dependencies -Xclang=-dependency-file -Xclang=${output}.d -Xclang=-MT -Xclang=${output})
  elseif(WAVECHECK_CCACHE)
    set(launcher ${WAVECHECK_CCACHE})
  endif()
  add_custom_command(OUTPUT ${output}
    COMMAND ${launcher} ${WAVECHECK_HIP_CLANG} -Qunused-arguments ${ARGN} -I${wavecheck_SOURCE_DIR}
      ${dependencies} -c -x hip ${source} -o ${output}
    DEPENDS ${source} DEPFILE ${output}.d COMMENT "Building HIP ${name}" VERBATIM)
endfunction()

# wavecheck_hip_program(NAME SOURCES ... ARCHS ... [FLAGS ...] [LIBRARIES ...] [SHARED])
# makes the target NAME: an ordinary HIP program (or shared library), linked to the real runtime.
# Its code is exact, unless FLAGS has WAVECHECK_BOUNDS_CHECKS_FLAGS.
function(wavecheck_hip_program name)
  cmake_parse_arguments(arg "SHARED" "" "SOURCES;ARCHS;FLAGS;LIBRARIES" ${ARGN})
  list(TRANSFORM arg_ARCHS PREPEND --offload-arch=)
  foreach(source IN LISTS arg_SOURCES)
    cmake_path(GET source STEM stem)
    set(object ${CMAKE_CURRENT_BINARY_DIR}/${name}.${stem}.o)
    wavecheck_compile_hip(${object} ${source}
      ${WAVECHECK_PROGRAM_FLAGS} -fPIC ${arg_ARCHS} ${arg_FLAGS})
    list(APPEND objects ${object})
  endforeach()
  if(arg_SHARED)
    add_library(${name} SHARED ${objects})
  else()
    add_executable(${name} ${objects})
  endif()
  set_target_properties(${name} PROPERTIES LINKER_LANGUAGE CXX)
  target_link_libraries(${name} PRIVATE ${arg_LIBRARIES} ${WAVECHECK_HIP_LIBRARY})
endfunction()

# wavecheck_hip_code_object(NAME SOURCE FILE ARCHS ... [FLAGS ...] [HIP_RUNTIME]) makes the target
# NAME, which builds one bare ELF file for each target: NAME.ARCH.hsaco in the current binary
# directory. Only with HIP_RUNTIME are hip_runtime.h and the device libraries there.
function(wavecheck_hip_code_object name)
  cmake_parse_arguments(arg "HIP_RUNTIME" "SOURCE" "ARCHS;FLAGS" ${ARGN})
  set(environment -nogpuinc -nogpulib)
  if(arg_HIP_RUNTIME)
    set(environment ${WAVECHECK_PROGRAM_FLAGS})
  endif()
  foreach(arch IN LISTS arg_ARCHS)
    set(output ${CMAKE_CURRENT_BINARY_DIR}/${name}.${arch}.hsaco)
    wavecheck_compile_hip(${output} ${arg_SOURCE}
      ${WAVECHECK_CODE_OBJECT_FLAGS} ${environment} --offload-arch=${arch} ${arg_FLAGS})
    list(APPEND outputs ${output})
  endforeach()
  add_custom_target(${name} DEPENDS ${outputs})
endfunction()
