seda_module(cli)
target_compile_definitions(seda_cli PRIVATE SEDA_VERSION="${PROJECT_VERSION}")
target_link_libraries(seda_cli
  PUBLIC seda::config
  PRIVATE fmt::fmt Boost::program_options)

seda_program(seda_command SOURCES main.cpp LINK seda::cli)
add_executable(seda::seda ALIAS seda_command)
set_target_properties(seda_command PROPERTIES OUTPUT_NAME seda EXPORT_NAME seda)
if(SEDA_INSTALL)
  install(TARGETS seda_command EXPORT seda-targets)
endif()
