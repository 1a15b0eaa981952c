wavecheck_library(finding
  SOURCES
    filter.cpp
    finding.cpp
    json.cpp
    junit.cpp
    profile.cpp
    report.cpp
    report_json.cpp
    repository.cpp
    sarif.cpp
    summary.cpp
    text.cpp
    xml.cpp
  PRIVATE fmt::fmt nlohmann_json::nlohmann_json)
target_compile_definitions(wavecheck_finding PRIVATE WAVECHECK_VERSION="${wavecheck_VERSION}")
# These run a few times in a process, and are slow to compile when optimised.
set_source_files_properties(json.cpp report_json.cpp sarif.cpp PROPERTIES COMPILE_OPTIONS -O0)
