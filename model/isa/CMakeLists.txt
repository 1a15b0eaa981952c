wavecheck_library(isa
  SOURCES
    code_object.cpp
    decoder.cpp
    disassembler.cpp
    dwarf_variables.cpp
    image.cpp
    instruction.cpp
    kernel_descriptor.cpp
    lds_layout.cpp
    link_inputs.cpp
    listing.cpp
    metadata.cpp
    source_map.cpp
    target_id.cpp
    unprinted_modifiers.cpp
    vgpr_banks.cpp
  PUBLIC wavecheck::target
  PRIVATE wavecheck_llvm fmt::fmt)
