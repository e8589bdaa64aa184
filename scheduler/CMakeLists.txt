seda_module(scheduler)
target_include_directories(seda_scheduler SYSTEM PRIVATE ${SEDA_CONCURRENTQUEUE_INCLUDE_DIR})
target_link_libraries(seda_scheduler
  PUBLIC Threads::Threads
  PRIVATE $<BUILD_INTERFACE:Boost::headers>)
