# Refuses tools that are too old, before they fail in a way that is harder to understand. It runs
# when seda is built, and when a project finds an installed seda.
if(CMAKE_VERSION VERSION_LESS 4.4)
  message(FATAL_ERROR "seda needs CMake 4.4 or later, and this is ${CMAKE_VERSION}.")
endif()

if(NOT (CMAKE_CXX_COMPILER_ID STREQUAL "GNU" AND CMAKE_CXX_COMPILER_VERSION VERSION_GREATER_EQUAL 16) AND
   NOT (CMAKE_CXX_COMPILER_ID STREQUAL "Clang" AND CMAKE_CXX_COMPILER_VERSION VERSION_GREATER_EQUAL 22))
  message(FATAL_ERROR
    "seda needs GCC 16 or later, or Clang 22 with that GCC's standard library. ${CMAKE_CXX_COMPILER} "
    "is ${CMAKE_CXX_COMPILER_ID} ${CMAKE_CXX_COMPILER_VERSION}. Name a newer compiler in CXX, and "
    "configure again with --fresh.")
endif()
