wavecheck_library(isa
  SOURCES
    decoder.cpp
    instruction.cpp
  PUBLIC wavecheck::target
  PRIVATE wavecheck_llvm fmt::fmt)
