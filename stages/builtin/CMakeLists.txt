seda_module(builtin)
target_link_libraries(seda_builtin
  PUBLIC seda::stages
  PRIVATE simdjson::simdjson PkgConfig::SEDA_PCRE2 PkgConfig::SEDA_COMPRESSION
          $<BUILD_INTERFACE:Boost::headers>)
target_compile_definitions(seda_builtin PRIVATE ZLIB_CONST)
