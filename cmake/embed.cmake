# cmake -DROOT=DIRECTORY -DFILES=RELATIVE;PATHS -DOUTPUT=FILE -P embed.cmake
# Writes a C++ initialiser, {"path", "text"}, for each file.
set(initialisers "")
foreach(path IN LISTS FILES)
  file(READ ${ROOT}/${path} text)
  string(APPEND initialisers "{\"${path}\", R\"embedded(${text})embedded\"},\n")
endforeach()
file(WRITE ${OUTPUT} "${initialisers}")
