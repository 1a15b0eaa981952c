wavecheck_library(layout
  SOURCES
    base/arithmetic.cpp
    base/expression.cpp
    grid/grid.cpp
    lds/address_swizzle.cpp
    lds/banks.cpp
    lds/conflicts.cpp
    lds/swizzle.cpp
    matrix/matrix.cpp
    matrix/matrix_fragments.cpp
    tdm/tdm.cpp
    tdm/tdm_transfer.cpp
    tile/descriptor.cpp
    tile/descriptor_queries.cpp
    tile/distribution.cpp
    tile/encoding_cpp.cpp
    tile/encoding_text.cpp
    tile/recovery.cpp
  PUBLIC wavecheck::number wavecheck::target
  PRIVATE fmt::fmt nlohmann_json::nlohmann_json)
