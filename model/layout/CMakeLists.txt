wavecheck_library(layout
  SOURCES
    arithmetic.cpp
    banks.cpp
    conflicts.cpp
    descriptor.cpp
    descriptor_queries.cpp
    distribution.cpp
    encoding_cpp.cpp
    encoding_text.cpp
    expression.cpp
    grid.cpp
    matrix.cpp
    matrix_fragments.cpp
    swizzle.cpp
    tdm.cpp
    tdm_transfer.cpp
  PUBLIC wavecheck::number wavecheck::target
  PRIVATE fmt::fmt nlohmann_json::nlohmann_json)
