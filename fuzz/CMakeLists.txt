wavecheck_library(fuzz
  SOURCES
    campaign/campaign.cpp
    campaign/report.cpp
    campaign/saved_case.cpp
    campaign/shrink.cpp
    space/coverage.cpp
    space/family_space.cpp
    space/json_file.cpp
    space/kernel_name.cpp
    space/sequence.cpp
    space/space.cpp
    space/space_file.cpp
    space/upstream_rules.cpp
    space/validation.cpp
    subject/code_cache.cpp
    subject/digest.cpp
    subject/family_subject.cpp
    subject/source_subject.cpp
  PUBLIC wavecheck::harness wavecheck::toolchain
  PRIVATE fmt::fmt nlohmann_json::nlohmann_json Threads::Threads wavecheck_llvm)
target_compile_definitions(wavecheck_fuzz PRIVATE WAVECHECK_VERSION="${wavecheck_VERSION}")
# These run once for each file or config, and are slow to compile when optimised.
set_source_files_properties(
  campaign/campaign.cpp campaign/report.cpp campaign/saved_case.cpp campaign/shrink.cpp
  space/family_space.cpp space/json_file.cpp space/space_file.cpp
  subject/code_cache.cpp subject/family_subject.cpp subject/source_subject.cpp
  PROPERTIES COMPILE_OPTIONS -O0)
