wavecheck_library(saved
  SOURCES
    compressed.cpp
    folder.cpp
    launch.cpp
    launch_file.cpp
    pointers.cpp
    replay.cpp
    saver.cpp
    sparse_bytes.cpp
  PUBLIC wavecheck::runtime
  PRIVATE fmt::fmt nlohmann_json::nlohmann_json zstd::libzstd_shared)
