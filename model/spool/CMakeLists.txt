wavecheck_library(spool SOURCES settings.cpp spool.cpp PUBLIC wavecheck::finding)
