seda_module(nats)
target_link_libraries(seda_nats
  PUBLIC seda::builtin
  PRIVATE PkgConfig::SEDA_NATS $<BUILD_INTERFACE:Boost::headers>)
