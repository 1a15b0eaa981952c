cmake_minimum_required(VERSION 3.21)
project(sum LANGUAGES CXX)
enable_testing()

find_package(wavecheck 0.1 REQUIRED)
wavecheck_add_executable(sum SOURCES sum.hip ARCHS gfx942 gfx1201)
wavecheck_add_test(NAME sum COMMAND sum OPTIONS --report sum.<ARCH>.sarif)
