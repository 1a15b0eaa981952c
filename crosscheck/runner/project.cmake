# Written by `wavecheck crosscheck export`. On a machine with a GPU, and with hipcc or nvcc:
#
#     cmake -B build && cmake --build build -j && build/runner
#
# Then, on any machine: wavecheck crosscheck compare results.json
cmake_minimum_required(VERSION 3.18)
# CMake's own CUDA and HIP languages need recent versions, and know nothing of bare code objects.
project(wavecheck_runner NONE)

set(WAVECHECK_GPU "" CACHE STRING "Builds for this GPU, such as gfx942 or sm_90, without asking it")
set(WAVECHECK_COMPILERS nvcc hipcc CACHE STRING "The compilers to try")
set(WAVECHECK_SPARE_HIPCC "" CACHE STRING "A command that stands in for a missing hipcc")
find_program(WAVECHECK_NVCC nvcc PATHS ENV CUDA_PATH /usr/local/cuda PATH_SUFFIXES bin)
find_program(WAVECHECK_HIPCC hipcc PATHS ENV ROCM_PATH /opt/rocm PATH_SUFFIXES bin)

set(nvcc ${WAVECHECK_NVCC})
set(hipcc ${WAVECHECK_HIPCC})
if(NOT hipcc)
  set(hipcc ${WAVECHECK_SPARE_HIPCC})
endif()
# The runner has no kernel: it loads them.
set(nvcc_runner -x c++ -lcuda)
set(hipcc_runner -x hip --cuda-host-only)
set(source ${PROJECT_SOURCE_DIR})
set(common -std=c++20 -O2 -I${source})
# It vouches for the code objects, so only a whole build brings it back.
file(REMOVE ${PROJECT_BINARY_DIR}/build.txt)

if(WAVECHECK_GPU MATCHES "^sm_")
  set(WAVECHECK_COMPILERS nvcc)
elseif(WAVECHECK_GPU)
  set(WAVECHECK_COMPILERS hipcc)
endif()

# The runner is built now, since it is what asks the GPU for its processor.
set(processor "")
set(reasons "")
foreach(compiler IN LISTS WAVECHECK_COMPILERS)
  if(NOT ${compiler})
    string(APPEND reasons "  ${compiler}: not found\n")
    continue()
  endif()
  set(runner ${PROJECT_BINARY_DIR}/runner.${compiler})
  set(status 0)
  if(NOT EXISTS ${runner})
    execute_process(COMMAND ${${compiler}} ${common} -o ${runner} ${${compiler}_runner}
      ${source}/crosscheck/runner/runner.hip RESULT_VARIABLE status ERROR_VARIABLE errors)
  endif()
  string(REGEX REPLACE ":.*" "" answer "${WAVECHECK_GPU}")
  if(status EQUAL 0 AND NOT answer)
    execute_process(COMMAND ${runner} --processor RESULT_VARIABLE status ERROR_VARIABLE errors
      OUTPUT_VARIABLE answer OUTPUT_STRIP_TRAILING_WHITESPACE)
  endif()
  if(status EQUAL 0)
    set(processor ${answer})
    set(chosen ${${compiler}})
    break()
  endif()
  string(APPEND reasons "  ${compiler}: ${errors}\n")
endforeach()
if(NOT processor)
  message(FATAL_ERROR "Found no GPU with its compiler:\n${reasons}"
    "To build on one machine and run on another, name the GPU: -DWAVECHECK_GPU=gfx942 or sm_90.")
endif()
configure_file(${runner} runner COPYONLY)
file(WRITE ${PROJECT_BINARY_DIR}/processor.txt ${processor})

if(processor MATCHES "^sm_([0-9]+)" AND CMAKE_MATCH_1 GREATER_EQUAL 89)
  set(machine nvidia)
  set(flags -cubin -arch=${processor} --expt-relaxed-constexpr -lineinfo -x cu)
else()
  set(machine ${processor})
  set(flags --genco --offload-arch=${processor} -nogpuinc -nogpulib -gline-tables-only
    -ffile-prefix-map=${source}/= -x hip)
endif()
set(cases ${source}/cases/${machine}/cases.bin)
if(NOT EXISTS ${cases})
  add_custom_target(kernels ALL VERBATIM
    COMMAND ${CMAKE_COMMAND} -E echo "No cases were exported for ${machine}."
    COMMAND ${CMAKE_COMMAND} -E false)
  return()
endif()

# The results name the sources as they were compiled, so that a changed one is noticed.
string(REGEX REPLACE "[][*?]" "[\\0]" source_pattern ${source})
file(GLOB_RECURSE headers ${source_pattern}/device/*.hpp)
file(GLOB modules ${source_pattern}/cases/${machine}/*.hip)
set_property(DIRECTORY PROPERTY CMAKE_CONFIGURE_DEPENDS ${headers} ${modules})
execute_process(COMMAND ${chosen} --version OUTPUT_VARIABLE version ERROR_QUIET)
string(REGEX MATCH "[^\n]*(release|clang version)[^\n]*" version "${version}")
set(notes "${processor}\n${version}\n")
foreach(file IN LISTS headers modules)
  file(SHA256 ${file} hash)
  file(RELATIVE_PATH path ${source} ${file})
  string(APPEND notes "${hash} ${path}\n")
endforeach()
file(CONFIGURE OUTPUT notes.txt CONTENT "@notes@" @ONLY)

set(code_objects "")
foreach(module IN LISTS modules)
  get_filename_component(name ${module} NAME_WE)
  add_custom_command(OUTPUT ${name}.code VERBATIM
    COMMAND ${chosen} ${common} ${flags} ${module} -o ${name}.code
    DEPENDS ${PROJECT_BINARY_DIR}/notes.txt)
  list(APPEND code_objects ${name}.code)
endforeach()
add_custom_target(kernels ALL DEPENDS ${code_objects} VERBATIM
  COMMAND ${CMAKE_COMMAND} -E copy ${cases} cases.bin
  COMMAND ${CMAKE_COMMAND} -E copy notes.txt build.txt)
