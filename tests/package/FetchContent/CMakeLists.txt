cmake_minimum_required(VERSION 4.4)
project(hello LANGUAGES CXX)

set(SEDA_BUILD_COMMAND OFF) # The library alone, with fewer dependencies.
include(FetchContent)
FetchContent_Declare(seda GIT_REPOSITORY ${SEDA_REPOSITORY} GIT_TAG main)
FetchContent_MakeAvailable(seda)

add_executable(hello hello.cpp)
target_link_libraries(hello PRIVATE seda::stages)
