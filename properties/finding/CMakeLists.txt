wavecheck_tests(finding SOURCES finding_test.cpp report_test.cpp
  LIBRARIES wavecheck::finding nlohmann_json::nlohmann_json)
