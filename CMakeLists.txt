cmake_minimum_required(VERSION 3.25)
project(seda VERSION 0.1.0 LANGUAGES CXX
        DESCRIPTION "Stages with bounded queues and self-sizing thread pools")

option(SEDA_BUILD_COMMAND "Build pipeline files, the built-in stages and the seda command" ON)
option(SEDA_BUILD_EXAMPLES "Build the examples" ${PROJECT_IS_TOP_LEVEL})
option(SEDA_BUILD_TESTS "Build the tests" ${PROJECT_IS_TOP_LEVEL})
option(SEDA_BUILD_BENCH "Build the benchmarks, which need oneTBB" OFF)
option(SEDA_INSTALL "Add install rules" ${PROJECT_IS_TOP_LEVEL})
option(SEDA_WARNINGS_AS_ERRORS "Fail the build on a warning" OFF)
set(SEDA_SANITIZE "" CACHE STRING "Sanitizers to build with: thread, or address,undefined")

if(PROJECT_IS_TOP_LEVEL)
  if(NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
    set(CMAKE_BUILD_TYPE Release CACHE STRING "" FORCE)
  endif()
  set(CMAKE_RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/bin")
endif()

include(GNUInstallDirs)
include(cmake/Dependencies.cmake)
include(cmake/Targets.cmake)

add_subdirectory(scheduler)
add_subdirectory(controller)
add_subdirectory(stages)
if(SEDA_BUILD_BENCH)
  add_subdirectory(bench)
endif()
