add_subdirectory(target)

add_subdirectory(finding)
add_subdirectory(number)
add_subdirectory(layout)

add_subdirectory(isa)
add_subdirectory(memory)

add_subdirectory(wave/interface)
add_subdirectory(wave/matrix)
add_subdirectory(wave)

add_subdirectory(check)
add_subdirectory(runtime)
add_subdirectory(saved)
add_subdirectory(trace)
add_subdirectory(lint)
add_subdirectory(spool)
add_subdirectory(hip)
