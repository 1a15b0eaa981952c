# exports.txt becomes a version script, aliases, and the lists for api/unsupported.cpp and
# api/per_thread.cpp.
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS exports.txt)
file(STRINGS exports.txt lines REGEX "^[^#]")
string(REGEX MATCHALL "[^ ;]+" words "${lines}")
set(script "WAVECHECK { global: wavecheckCarve; wavecheckRelease; wavecheckWatchTransfer; local: *;")
set(names "")
set(per_thread "")
set(aliases "")
foreach(word IN LISTS words)
  if(word MATCHES "^hip_[0-9]")
    string(APPEND script "};\n${word} { global:\n")
    continue()
  endif()
  string(REGEX MATCH "^[^=]+" name ${word})
  string(APPEND script "  ${name};\n")
  if(word MATCHES "=")
    list(APPEND aliases LINKER:--defsym=${word})
  elseif(word MATCHES "^(.*)_spt$")
    string(APPEND per_thread "WAVECHECK_PER_THREAD(${CMAKE_MATCH_1})\n")
  else()
    string(APPEND names "WAVECHECK_UNLESS_DEFINED(${word})  // NOLINT: not our names\n")
  endif()
endforeach()
file(CONFIGURE OUTPUT exports.map CONTENT "${script}};\n")
file(CONFIGURE OUTPUT exports.inc CONTENT "${names}")
file(CONFIGURE OUTPUT per_thread.inc CONTENT "${per_thread}")

add_library(wavecheck_hip SHARED
  api/advice.cpp
  api/annotations.cpp
  api/capture.cpp
  api/contexts.cpp
  api/copies.cpp
  api/device.cpp
  api/errors.cpp
  api/events.cpp
  api/functions.cpp
  api/graph_nodes.cpp
  api/graphs.cpp
  api/launch.cpp
  api/linker.cpp
  api/memory.cpp
  api/memsets.cpp
  api/modules.cpp
  api/peers.cpp
  api/per_thread.cpp
  api/pointers.cpp
  api/pools.cpp
  api/properties.cpp
  api/registration.cpp
  api/streams.cpp
  api/unsupported.cpp
  api/version.cpp
  api/virtual_memory.cpp
  call.cpp
  failure.cpp
  host/discarded_result.cpp
  host/host_watch.cpp
  host/machine.cpp
  host/page_guard.cpp
  host/signal_hook.cpp
  host/surroundings.cpp
  host/system_calls.cpp
  host/transfer_hook.cpp
  host/trap_handlers.cpp
  host/traps.cpp
  host/unawaited_uses.cpp
  host/use_recorder.cpp
  host/verdicts.cpp
  state/leaks.cpp
  state/process_state.cpp
  state/registry.cpp
  state/shared_memory.cpp
  state/target_choice.cpp
  state/watchdog.cpp
  work/graph.cpp
  work/host_function.cpp
  work/queue.cpp
  work/requests.cpp
  work/shared_event.cpp
  work/streams.cpp
  work/tasks.cpp
  work/transfers.cpp)
wavecheck_configure(wavecheck_hip)
if(WAVECHECK_SANITIZE)
  # It has its own names for HIP's types, which UBSan would take for calls of a wrong type.
  target_compile_options(wavecheck_hip PRIVATE -fno-sanitize=function)
endif()
if(WAVECHECK_SANITIZE MATCHES address)
  # ASan finds its fake stack through thread-local storage, which may be on a page that is closed
  # while a signal handler runs.
  target_compile_options(wavecheck_hip PRIVATE -fsanitize-address-use-after-return=never)
endif()
target_include_directories(wavecheck_hip PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
target_link_libraries(wavecheck_hip PRIVATE
  wavecheck::spool wavecheck::isa wavecheck::runtime ${CMAKE_DL_LIBS})
target_link_options(wavecheck_hip PRIVATE ${aliases}
  LINKER:--version-script=${CMAKE_CURRENT_BINARY_DIR}/exports.map
  LINKER:-Bsymbolic LINKER:-z,nodelete)
set_target_properties(wavecheck_hip PROPERTIES OUTPUT_NAME amdhip64
  LIBRARY_OUTPUT_DIRECTORY ${WAVECHECK_SUPPORT_DIR}
  LINK_DEPENDS ${CMAKE_CURRENT_BINARY_DIR}/exports.map)
foreach(major 5 6 7)
  file(CREATE_LINK libamdhip64.so ${WAVECHECK_SUPPORT_DIR}/libamdhip64.so.${major} SYMBOLIC)
endforeach()

add_library(wavecheck_redirect MODULE
  redirect/early_calloc.cpp redirect/environment.cpp redirect/objects.cpp redirect/search.cpp
  redirect/transfers.cpp)
wavecheck_configure(wavecheck_redirect)
# It is loaded into every process of a run, where a sanitizer's runtime may not be.
target_compile_options(wavecheck_redirect PRIVATE -fno-exceptions -fno-sanitize=all)
target_link_options(wavecheck_redirect PRIVATE -fno-sanitize=all LINKER:--as-needed)
target_link_libraries(wavecheck_redirect PRIVATE ${CMAKE_DL_LIBS})
set_target_properties(wavecheck_redirect PROPERTIES
  LIBRARY_OUTPUT_DIRECTORY ${WAVECHECK_SUPPORT_DIR})
