seda_module(stages)
target_link_libraries(seda_stages
  PUBLIC seda::scheduler seda::controller
  PRIVATE $<BUILD_INTERFACE:Boost::headers>)
