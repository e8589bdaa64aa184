seda_module(builtin)
target_link_libraries(seda_builtin
  PUBLIC seda::stages
  PRIVATE simdjson::simdjson PkgConfig::SEDA_PCRE2 $<BUILD_INTERFACE:Boost::headers>)
