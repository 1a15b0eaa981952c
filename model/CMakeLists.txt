add_subdirectory(target)

add_subdirectory(isa)

add_subdirectory(wave)
