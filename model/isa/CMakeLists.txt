wavecheck_library(isa
  SOURCES
    decoder.cpp
    instruction.cpp
    kernel_descriptor.cpp
  PUBLIC wavecheck::target
  PRIVATE wavecheck_llvm fmt::fmt)
