wavecheck_library(fuzz
  SOURCES
    campaign.cpp
    code_cache.cpp
    coverage.cpp
    digest.cpp
    family_space.cpp
    family_subject.cpp
    json_file.cpp
    kernel_name.cpp
    report.cpp
    saved_case.cpp
    sequence.cpp
    shrink.cpp
    source_subject.cpp
    space.cpp
    space_file.cpp
    upstream_rules.cpp
    validation.cpp
  PUBLIC wavecheck::harness wavecheck::toolchain
  PRIVATE fmt::fmt nlohmann_json::nlohmann_json Threads::Threads wavecheck_llvm)
target_compile_definitions(wavecheck_fuzz PRIVATE WAVECHECK_VERSION="${wavecheck_VERSION}")
# These run once for each file or config, and are slow to compile when optimised.
set_source_files_properties(
  campaign.cpp code_cache.cpp family_space.cpp family_subject.cpp json_file.cpp report.cpp
  saved_case.cpp shrink.cpp source_subject.cpp space_file.cpp
  PROPERTIES COMPILE_OPTIONS -O0)
