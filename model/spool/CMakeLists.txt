wavecheck_library(spool
  SOURCES reader.cpp recorder.cpp results.cpp saving.cpp settings.cpp shared_page.cpp writer.cpp
  PUBLIC wavecheck::finding wavecheck::runtime
  PRIVATE wavecheck::saved fmt::fmt nlohmann_json::nlohmann_json)
# Runs a few times in a process, and is slow to compile when optimised.
set_source_files_properties(results.cpp PROPERTIES COMPILE_OPTIONS -O0)
