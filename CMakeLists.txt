cmake_minimum_required(VERSION 3.22)
project(SoftDPU VERSION 0.1.0 LANGUAGES C CXX)

# The SDK release that programs see.
set(DOCA_VERSION 3.0.0058)

option(BUILD_TESTING "Build the tests and benchmarks" ON)
option(SOFTDPU_WERROR "Treat warnings as errors" OFF)
set(SOFTDPU_SANITIZE "" CACHE STRING "Sanitizers to build with, as for -fsanitize=")
if(NOT CMAKE_BUILD_TYPE)
    set(CMAKE_BUILD_TYPE RelWithDebInfo CACHE STRING "" FORCE)
endif()

include(cmake/Toolchain.cmake)
include(cmake/Layout.cmake)

find_package(Threads REQUIRED)
find_package(fmt REQUIRED)
find_package(CLI11 REQUIRED)
find_package(nlohmann_json REQUIRED)
find_package(PkgConfig REQUIRED)
pkg_check_modules(libdw REQUIRED IMPORTED_TARGET libdw libelf)
find_path(TOML_INCLUDE_DIR toml++/toml.h REQUIRED)

add_subdirectory(src)
add_subdirectory(tools)
enable_testing()
add_subdirectory(examples)
include(cmake/Packaging.cmake)
if(BUILD_TESTING)
    add_subdirectory(tests)
    add_subdirectory(bench)
endif()
