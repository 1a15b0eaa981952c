llvm_map_components_to_libnames(assembler_libraries AMDGPUAsmParser MCParser)
wavecheck_library(rig
  SOURCES assembler.cpp llvm_descriptions.cpp rig.cpp
  PUBLIC wavecheck::wave
  PRIVATE fmt::fmt wavecheck_llvm ${assembler_libraries})
target_compile_options(wavecheck_rig PRIVATE -O0)

wavecheck_tests(wave
  SOURCES
    access_pattern_test.cpp
    asynchronous_test.cpp
    atomic_test.cpp
    barrier_test.cpp
    buffer_swizzle_test.cpp
    captured_rules_test.cpp
    cpu_level_test.cpp
    cross_lane_test.cpp
    decoding_test.cpp
    definedness_test.cpp
    division_test.cpp
    dot_test.cpp
    effects_test.cpp
    engine_test.cpp
    examples.cpp
    float_test.cpp
    integer_test.cpp
    matrix_silicon_test.cpp
    memory_test.cpp
    mfma_test.cpp
    origin_test.cpp
    passes_test.cpp
    scalar_test.cpp
    shortcut_test.cpp
    silicon_test.cpp
    wave32_memory_test.cpp
    wave32_test.cpp
    small_float_test.cpp
    tensor_test.cpp
    transcendental_test.cpp
    transpose_test.cpp
    variants_test.cpp
    wmma_test.cpp
  LIBRARIES wavecheck::rig wavecheck::layout wavecheck::number fmt::fmt nlohmann_json::nlohmann_json)
