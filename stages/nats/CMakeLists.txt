seda_module(nats)
target_link_libraries(seda_nats
  PUBLIC seda::builtin
  PRIVATE PkgConfig::SEDA_NATS simdjson::simdjson $<BUILD_INTERFACE:Boost::headers>)
