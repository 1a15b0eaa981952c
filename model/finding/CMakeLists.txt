wavecheck_library(finding
  SOURCES filter.cpp finding.cpp json.cpp junit.cpp profile.cpp report.cpp text.cpp
  PRIVATE fmt::fmt nlohmann_json::nlohmann_json)
target_compile_definitions(wavecheck_finding PRIVATE WAVECHECK_VERSION="${wavecheck_VERSION}")
# Runs a few times in a process, and is slow to compile when optimised.
set_source_files_properties(json.cpp PROPERTIES COMPILE_OPTIONS -O0)
