wavecheck_tests(finding SOURCES filter_test.cpp finding_test.cpp printer_test.cpp report_test.cpp
  LIBRARIES wavecheck::finding wavecheck::toolchain nlohmann_json::nlohmann_json)
