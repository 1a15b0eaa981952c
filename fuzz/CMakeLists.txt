wavecheck_library(fuzz
  SOURCES
    campaign/campaign.cpp
    campaign/failure_list.cpp
    campaign/report.cpp
    campaign/saved_case.cpp
    campaign/shrink.cpp
    compile/cache_folder.cpp
    compile/code_cache.cpp
    compile/digest.cpp
    compile/fingerprints.cpp
    compile/language.cpp
    compile/macros.cpp
    compile/preamble.cpp
    compile/precompiled_header.cpp
    compile/program_builder.cpp
    compile/program_compiler.cpp
    space/constraints.cpp
    space/coverage.cpp
    space/expression.cpp
    space/family_space.cpp
    space/json_file.cpp
    space/kernel_name.cpp
    space/problems.cpp
    space/sequence.cpp
    space/space.cpp
    space/space_file.cpp
    space/upstream_rules.cpp
    space/validation.cpp
    subject/family_subject.cpp
    subject/program_run.cpp
    subject/source_subject.cpp
    subject/verdict.cpp
  PUBLIC wavecheck::harness wavecheck::toolchain
  PRIVATE wavecheck::saved fmt::fmt nlohmann_json::nlohmann_json Threads::Threads wavecheck_llvm)
target_compile_definitions(wavecheck_fuzz PRIVATE WAVECHECK_VERSION="${wavecheck_VERSION}")
# Only the search of a space runs often. The rest is slow to compile when optimised.
get_target_property(once_for_each_config wavecheck_fuzz SOURCES)
list(FILTER once_for_each_config EXCLUDE
  REGEX "/(constraints|coverage|expression|kernel_name|sequence|space|upstream_rules|validation)\\.cpp")
set_source_files_properties(${once_for_each_config} PROPERTIES COMPILE_OPTIONS -O0)
