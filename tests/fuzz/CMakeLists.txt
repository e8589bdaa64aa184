# The targets reach parsers that are private to their modules, by paths from the root.
file(GLOB sources CONFIGURE_DEPENDS *.cpp)
set(private_headers ${PROJECT_SOURCE_DIR} ${PROJECT_SOURCE_DIR}/stages/builtin/src
                    ${PROJECT_SOURCE_DIR}/config/src)
target_sources(test_config PRIVATE ${sources})
target_include_directories(test_config PRIVATE ${private_headers})

if(SEDA_SANITIZE MATCHES "fuzzer-no-link")
  seda_program(seda_fuzz SOURCES ${sources} LINK seda::config)
  target_include_directories(seda_fuzz PRIVATE ${private_headers})
  target_link_options(seda_fuzz PRIVATE -fsanitize=fuzzer)
endif()
