llvm_map_components_to_libnames(assembler_libraries AMDGPUAsmParser MCParser)
wavecheck_tests(wave
  SOURCES
    assembler.cpp
    cross_lane_test.cpp
    decoding_test.cpp
    definedness_test.cpp
    division_test.cpp
    engine_test.cpp
    examples.cpp
    float_test.cpp
    integer_test.cpp
    memory_test.cpp
    mfma_test.cpp
    rig.cpp
    scalar_test.cpp
    silicon_test.cpp
  LIBRARIES wavecheck::wave wavecheck::number fmt::fmt nlohmann_json::nlohmann_json wavecheck_llvm ${assembler_libraries})
