find_package(doctest CONFIG REQUIRED)

file(GLOB support_sources CONFIGURE_DEPENDS support/*.cpp)
add_library(seda_test_support OBJECT ${support_sources})
target_include_directories(seda_test_support PUBLIC .)
target_compile_definitions(seda_test_support PUBLIC
  DOCTEST_CONFIG_SUPER_FAST_ASSERTS
  SEDA_SOURCE_DIR="${PROJECT_SOURCE_DIR}"
  SEDA_BIN_DIR="$<TARGET_FILE_DIR:seda_command>")
target_link_libraries(seda_test_support PUBLIC seda::config doctest::doctest)
seda_configure(seda_test_support)

# One program for each folder, as for the modules. Each is compiled as one file and with little
# optimisation, which takes a quarter of the time.
set(folders scheduler stages stages/asio stages/builtin config monitor cli)
if(NOT SEDA_SANITIZE STREQUAL "thread")
  list(APPEND folders controller) # It has no threads.
endif()
if(SEDA_BUILD_EXAMPLES)
  list(APPEND folders docs)
endif()
set(CMAKE_UNITY_BUILD ON)
foreach(folder ${folders})
  get_filename_component(name ${folder} NAME)
  file(GLOB sources CONFIGURE_DEPENDS ${folder}/*.cpp)
  if(folder STREQUAL "stages")
    foreach(part graph runtime stage policy ingress)
      file(GLOB more CONFIGURE_DEPENDS stages/${part}/*.cpp)
      list(APPEND sources ${more})
    endforeach()
  endif()
  seda_program(test_${name} SOURCES ${sources} LINK seda_test_support)
  target_compile_options(test_${name} PRIVATE $<$<CONFIG:Release>:-Og>)
  add_test(NAME ${name} COMMAND test_${name})
endforeach()

add_subdirectory(property)

target_link_libraries(test_asio PRIVATE seda::asio)
target_link_libraries(test_monitor PRIVATE seda::monitor)

add_subdirectory(fuzz)

seda_program(test_hazards SOURCES cli/programs/hazards.cpp LINK seda::cli)

# The simulated plants and the engine take far longer to run than to compile.
if(TARGET test_controller)
  target_compile_options(test_controller PRIVATE -O2)
endif()
if(SEDA_SANITIZE)
  target_compile_options(seda_controller PRIVATE -O2)
  target_compile_options(seda_scheduler PRIVATE -O2)
  target_compile_options(seda_stages PRIVATE -O1)
endif()

# The same promises must hold where the kernel forbids membarrier.
add_test(NAME stages_without_membarrier COMMAND test_stages --test-suite=hand-off)
set_tests_properties(stages_without_membarrier PROPERTIES ENVIRONMENT SEDA_TEST_NO_MEMBARRIER=1)

if(SEDA_SANITIZE STREQUAL "thread")
  seda_program(planted_race SOURCES sanitizer/planted_race.cpp LINK seda::stages)
  add_test(NAME sanitizer_sees_a_planted_race COMMAND planted_race)
  set_tests_properties(sanitizer_sees_a_planted_race PROPERTIES
    PASS_REGULAR_EXPRESSION "ThreadSanitizer: data race")
endif()

# The system's Python is the one that has the system's packages.
find_program(SEDA_PYTHON python3 HINTS /usr/bin REQUIRED)
function(script_test name script)
  add_test(NAME ${name} COMMAND ${SEDA_PYTHON} -B ${CMAKE_CURRENT_SOURCE_DIR}/${script} ${ARGN})
  set_tests_properties(${name} PROPERTIES ENVIRONMENT PYTHONPATH=${CMAKE_CURRENT_SOURCE_DIR}/support)
endfunction()

set(command $<TARGET_FILE:seda_command>)
set(tools ${PROJECT_SOURCE_DIR}/build/tools/usr) # ./dev test unpacks missing servers there.

if(SEDA_WITH_NATS)
  find_program(SEDA_NATS_SERVER nats-server PATHS /usr/sbin ${tools}/sbin)
  set(events 100000)
  if(SEDA_SANITIZE)
    set(events 4000)
  endif()
  script_test(nats stages/nats/nats_test.py ${command} ${SEDA_NATS_SERVER} ${events})
  script_test(nats_limits stages/nats/limits_test.py ${command} ${SEDA_NATS_SERVER}
              $<$<TARGET_EXISTS:wrong_wall_clock>:$<TARGET_FILE:wrong_wall_clock>>)
endif()

set(seeds 15)
if(SEDA_SANITIZE)
  set(seeds 6)
endif()
script_test(rotation cli/rotation_test.py ${command} 1 ${seeds} 60)

if(SEDA_BUILD_EXAMPLES)
  script_test(http_example docs/http_client.py $<TARGET_FILE:example_http_server>)
endif()

if(NOT SEDA_SANITIZE)
  add_library(wrong_wall_clock MODULE stages/preload/wrong_wall_clock.cpp)
  seda_configure(wrong_wall_clock)
  foreach(error -3600 +3600)
    add_test(NAME waiting_with_the_clock_set_${error} COMMAND test_stages --test-suite=waiting)
    set_tests_properties(waiting_with_the_clock_set_${error} PROPERTIES ENVIRONMENT
      "LD_PRELOAD=$<TARGET_FILE:wrong_wall_clock>;SEDA_TEST_CLOCK_ERROR=${error}")
  endforeach()

  script_test(schema cli/schema_test.py ${command} ${PROJECT_SOURCE_DIR})
  script_test(pages docs/pages_test.py ${command} ${PROJECT_SOURCE_DIR})
  script_test(crash cli/crash_test.py ${command})
  script_test(container cli/container_test.py $<TARGET_FILE:test_hazards>)
  set_tests_properties(container PROPERTIES SKIP_RETURN_CODE 77)
  script_test(misuse stages/misuse/check.py ${CMAKE_CXX_COMPILER}
              "$<TARGET_PROPERTY:test_asio,INCLUDE_DIRECTORIES>")

  find_program(SEDA_SPIN spin)
  foreach(model wakeup parking retire gathering take_back timeout)
    script_test(model_${model} models/check.py ${SEDA_SPIN} ${CMAKE_CXX_COMPILER}
                ${CMAKE_CURRENT_SOURCE_DIR}/models/${model}.pml)
  endforeach()

  find_program(SEDA_PROMETHEUS prometheus PATHS ${tools}/bin)
  find_program(SEDA_PROMTOOL promtool PATHS ${tools}/bin)
  find_program(SEDA_CHROMIUM NAMES chromium chromium-browser google-chrome)
  script_test(server monitor/server_test.py ${command})
  script_test(prometheus monitor/prometheus_test.py ${command} ${SEDA_PROMETHEUS} ${SEDA_PROMTOOL})
  script_test(dashboard monitor/dashboard_test.py ${command} ${SEDA_CHROMIUM}
              ${CMAKE_CURRENT_BINARY_DIR})

  if(SEDA_INSTALL AND PROJECT_IS_TOP_LEVEL)
    script_test(archives package/archives_test.py ${command} ${CMAKE_CPACK_COMMAND}
                ${PROJECT_BINARY_DIR}/CPackConfig.cmake)
  endif()
  foreach(way find_package FetchContent)
    add_test(NAME ${way} COMMAND ${CMAKE_COMMAND} -DWAY=${way} -DSEDA_SOURCE=${PROJECT_SOURCE_DIR}
             -DSEDA_BUILD=${PROJECT_BINARY_DIR} -DCOMPILER=${CMAKE_CXX_COMPILER}
             -DGENERATOR=${CMAKE_GENERATOR} -P ${CMAKE_CURRENT_SOURCE_DIR}/package/check.cmake)
  endforeach()
endif()
