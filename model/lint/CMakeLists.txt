wavecheck_library(lint
  SOURCES function.cpp lint.cpp
  PUBLIC wavecheck::check
  PRIVATE fmt::fmt wavecheck::runtime wavecheck::wave)
