# The installed tree, which docs/guides/installing.md describes. The program finds
# lib/wavecheck from its own place, so these folders have the same names on every distribution.

set(support lib/wavecheck)
set(package_files lib/cmake/wavecheck)

# The static libraries that linking to these targets brings, themselves included.
function(wavecheck_static_closure result)
  set(pending ${ARGN})
  set(seen "")
  set(archives "")
  while(pending)
    list(POP_FRONT pending target)
    string(REGEX REPLACE "^\\$<LINK_ONLY:(.*)>$" "\\1" target ${target})
    string(REPLACE "wavecheck::" "wavecheck_" target ${target})
    if(NOT TARGET ${target} OR target IN_LIST seen)
      continue()
    endif()
    list(APPEND seen ${target})
    get_target_property(type ${target} TYPE)
    if(type STREQUAL STATIC_LIBRARY)
      list(APPEND archives ${target})
    endif()
    get_property(needed TARGET ${target} PROPERTY INTERFACE_LINK_LIBRARIES)
    list(APPEND pending ${needed})
  endwhile()
  set(${result} ${archives} PARENT_SCOPE)
endfunction()

# Joins our libraries, and what they use of the others, into libwavecheck_NAME.a. Users then need
# no LLVM to link, and the names of the parts are no promise.
function(wavecheck_install_joined name)
  list(TRANSFORM ARGN REPLACE ".+" "$<TARGET_FILE:\\0>" OUTPUT_VARIABLE ours)
  set(others ${ours})
  list(FILTER ours INCLUDE REGEX ":wavecheck_")
  list(FILTER others EXCLUDE REGEX ":wavecheck_")
  set(archive ${wavecheck_BINARY_DIR}/libwavecheck_${name}.a)
  add_custom_command(OUTPUT ${archive}
    COMMAND ${WAVECHECK_HIP_LLD} -flavor gnu --relocatable --strip-debug -o ${name}.o
      --whole-archive ${ours} --no-whole-archive ${others}
    COMMAND ${CMAKE_AR} rcs ${archive} ${name}.o
    COMMAND ${CMAKE_COMMAND} -E rm ${name}.o
    DEPENDS ${ARGN} VERBATIM)
  add_custom_target(wavecheck_joined_${name} DEPENDS ${archive})
  add_dependencies(wavecheck_installables wavecheck_joined_${name})
  install(FILES ${archive} DESTINATION ${support})
endfunction()

add_custom_target(wavecheck_installables ALL)
add_dependencies(wavecheck_installables wavecheck)

wavecheck_static_closure(layout_parts wavecheck_layout)
wavecheck_static_closure(harness_parts wavecheck_harness)
list(REMOVE_ITEM harness_parts ${layout_parts} rapidcheck wavecheck_build_tree)
wavecheck_install_joined(layout ${layout_parts})
wavecheck_install_joined(harness ${harness_parts})

# Each distribution has another soname of fmt, so ours comes along. It has a folder of its own,
# since lib/wavecheck is in the search path of the programs under test.
get_target_property(fmt_type fmt::fmt TYPE)
if(fmt_type STREQUAL SHARED_LIBRARY)
  install(IMPORTED_RUNTIME_ARTIFACTS fmt::fmt LIBRARY DESTINATION ${support}/bundled)
  set(bundled_fmt "\${WAVECHECK_SUPPORT_DIR}/bundled/libfmt.so.${fmt_VERSION_MAJOR}")
endif()

set_target_properties(wavecheck PROPERTIES INSTALL_RPATH "$ORIGIN/../${support}/bundled")
set_target_properties(wavecheck_hip wavecheck_python wavecheck_record
  PROPERTIES INSTALL_RPATH "$ORIGIN/bundled")
install(TARGETS wavecheck DESTINATION bin)
install(TARGETS wavecheck_hip wavecheck_hiprtc wavecheck_python wavecheck_record wavecheck_redirect
  DESTINATION ${support})
install(DIRECTORY ${WAVECHECK_SUPPORT_DIR}/ DESTINATION ${support} FILES_MATCHING
  REGEX "\\.(bc|cfg|h|so\\.[0-9]+)$" PATTERN python EXCLUDE)
install(DIRECTORY python/wavecheck DESTINATION ${support}/python PATTERN __pycache__ EXCLUDE)
install(FILES python/sitecustomize.py DESTINATION ${support}/python)
set_target_properties(wavecheck_rocminfo PROPERTIES INSTALL_RPATH "$ORIGIN/../bundled")
install(TARGETS wavecheck_rocminfo DESTINATION ${support}/bin)
install(PROGRAMS python/rocm_tools/hipconfig python/rocm_tools/rocm-smi
  DESTINATION ${support}/bin)

install(DIRECTORY include/wavecheck DESTINATION include)
foreach(folder model/finding model/layout model/number model/target harness)
  install(DIRECTORY ${folder}/ DESTINATION include/wavecheck/detail/${folder} FILES_MATCHING
    PATTERN *.hpp PATTERN families EXCLUDE)
endforeach()

include(CMakePackageConfigHelpers)
configure_file(cmake/wavecheck-config.cmake.in package/wavecheck-config.cmake @ONLY)
write_basic_package_version_file(package/wavecheck-config-version.cmake
  COMPATIBILITY SameMajorVersion)
install(FILES cmake/wavecheck-functions.cmake toolchain/support_directory.cpp.in
  ${wavecheck_BINARY_DIR}/package/wavecheck-config.cmake
  ${wavecheck_BINARY_DIR}/package/wavecheck-config-version.cmake DESTINATION ${package_files})

set(manual share/doc/wavecheck)
install(FILES LICENSE README.md CHANGELOG.md CONTRIBUTING.md DESTINATION ${manual})
install(DIRECTORY docs examples DESTINATION ${manual}
  REGEX "/(build|wavecheck-failures|__pycache__)$" EXCLUDE)
# The licences of what is built in or comes along, where Debian supplied it.
foreach(package libcli11-dev libeigen3-dev libfmt-dev librapidcheck-dev llvm-22-dev
    nlohmann-json3-dev rocm-device-libs)
  install(FILES /usr/share/doc/${package}/copyright DESTINATION ${manual}/third-party
    RENAME ${package} OPTIONAL)
endforeach()
