cmake_minimum_required(VERSION 4.4)
project(hello LANGUAGES CXX)

find_package(seda REQUIRED COMPONENTS stages)
add_executable(hello hello.cpp)
target_link_libraries(hello PRIVATE seda::stages)

find_package(seda REQUIRED)
add_executable(custom_type custom_type.cpp)
target_link_libraries(custom_type PRIVATE seda::cli seda::asio)

find_package(seda QUIET COMPONENTS misspelt)
if(seda_FOUND)
  message(FATAL_ERROR "a component that does not exist was found")
endif()
