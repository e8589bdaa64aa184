seda_module(config)
target_link_libraries(seda_config
  PUBLIC seda::builtin
  PRIVATE ${SEDA_YAML_TARGET} $<BUILD_INTERFACE:Boost::headers>)
if(SEDA_WITH_NATS)
  target_link_libraries(seda_config PRIVATE seda::nats)
  target_compile_definitions(seda_config PRIVATE SEDA_WITH_NATS)
endif()
