seda_module(config)
target_link_libraries(seda_config
  PUBLIC seda::builtin
  PRIVATE fmt::fmt ${SEDA_YAML_TARGET} $<BUILD_INTERFACE:Boost::headers>)
