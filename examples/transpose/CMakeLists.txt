# A project of its own, which uses an installed wavecheck. Copy this folder to start one.
cmake_minimum_required(VERSION 3.21)
project(transpose LANGUAGES CXX)
set(CMAKE_CXX_STANDARD 20)
enable_testing()

find_package(wavecheck 0.1 REQUIRED COMPONENTS harness layout)
find_package(GTest REQUIRED)
include(GoogleTest)

# An ordinary HIP program, as one test for each target.
wavecheck_add_executable(transpose_test SOURCES transpose_test.hip ARCHS gfx942 gfx1201)
target_link_libraries(transpose_test PRIVATE GTest::gtest_main)
wavecheck_add_test(NAME transpose COMMAND transpose_test)

# Or as one test for each of its cases.
wavecheck_run_tests_of(transpose_test ARCH gfx942)
gtest_discover_tests(transpose_test)

# Properties of every config and shape. This is plain C++, and compiles kernels as it runs.
add_executable(properties family.cpp properties.cpp)
target_compile_definitions(properties PRIVATE KERNEL_DIRECTORY="${PROJECT_SOURCE_DIR}")
target_link_libraries(properties PRIVATE GTest::gtest_main wavecheck::harness wavecheck::layout)
gtest_discover_tests(properties)
