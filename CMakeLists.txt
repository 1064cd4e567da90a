cmake_minimum_required(VERSION 3.25)
project(Penstock VERSION 0.1.0 LANGUAGES CXX)

include(cmake/toolchain.cmake)
include(cmake/dependencies.cmake)
include(cmake/targets.cmake)
enable_testing()

add_subdirectory(proto)
add_subdirectory(libs)
add_subdirectory(services)
add_subdirectory(tools)
add_subdirectory(tests)
