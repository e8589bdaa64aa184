seda_module(cli COLD)
target_compile_definitions(seda_cli PRIVATE SEDA_VERSION="${PROJECT_VERSION}")
target_link_libraries(seda_cli
  PUBLIC seda::config
  PRIVATE seda::monitor Boost::program_options)

seda_program(seda_command SOURCES main.cpp LINK seda::cli)
add_executable(seda::seda ALIAS seda_command)
set_target_properties(seda_command PROPERTIES OUTPUT_NAME seda EXPORT_NAME seda)

# Records are made on one thread and freed on another, which is slow in glibc's allocator. The
# libraries leave the choice to their host.
if(SEDA_WITH_JEMALLOC)
  target_link_libraries(seda_command PRIVATE
    -Wl,--push-state,--no-as-needed PkgConfig::SEDA_JEMALLOC -Wl,--pop-state)
endif()

if(SEDA_INSTALL)
  seda_install(seda_command ${CMAKE_INSTALL_FULL_BINDIR})
  if(NOT CMAKE_CROSSCOMPILING OR CMAKE_CROSSCOMPILING_EMULATOR)
    add_custom_command(TARGET seda_command POST_BUILD BYPRODUCTS seda.1
                       COMMAND seda_command manual > seda.1)
    install(FILES ${CMAKE_CURRENT_BINARY_DIR}/seda.1 DESTINATION ${CMAKE_INSTALL_MANDIR}/man1)
  endif()
endif()
