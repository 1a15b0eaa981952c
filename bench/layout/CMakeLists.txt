add_executable(bench_layout EXCLUDE_FROM_ALL layout.cpp)
wavecheck_configure(bench_layout)
target_link_libraries(bench_layout PRIVATE wavecheck::layout)
