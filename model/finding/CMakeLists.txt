wavecheck_library(finding
  SOURCES
    coverage.cpp
    diagnostic.cpp
    filter.cpp
    finding.cpp
    formats/junit.cpp
    formats/report_json.cpp
    formats/repository.cpp
    formats/sarif.cpp
    json.cpp
    kind.cpp
    printer.cpp
    profile.cpp
    report.cpp
    summary.cpp
    suppression.cpp
    text.cpp
    xml.cpp
  PRIVATE fmt::fmt nlohmann_json::nlohmann_json)
target_compile_definitions(wavecheck_finding PRIVATE WAVECHECK_VERSION="${wavecheck_VERSION}")
# These run a few times in a process, and are slow to compile when optimised.
set_source_files_properties(json.cpp formats/report_json.cpp formats/sarif.cpp
  PROPERTIES COMPILE_OPTIONS -O0)

# Built in, so that the harness and the Python package have it with no file to find.
file(READ default.supp default_suppressions)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS default.supp)
file(CONFIGURE OUTPUT default_suppressions.hpp @ONLY CONTENT
  "constexpr const char* kDefaultSuppressions = R\"supp(@default_suppressions@)supp\";\n")
set_source_files_properties(filter.cpp PROPERTIES INCLUDE_DIRECTORIES ${CMAKE_CURRENT_BINARY_DIR})
