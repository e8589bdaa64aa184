seda_module(monitor COLD)
target_link_libraries(seda_monitor
  PUBLIC seda::stages
  PRIVATE seda::builtin PkgConfig::SEDA_DW $<BUILD_INTERFACE:Boost::headers>)

# The dashboard is served from the binary.
foreach(file index.html style.css dashboard.js graph.js plot.js common.js)
  file(READ web/${file} text)
  string(APPEND SEDA_WEB_FILES "Asset{\"/${file}\", R\"file(${text})file\"},\n")
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS web/${file})
endforeach()
file(CONFIGURE OUTPUT web_files.inc CONTENT "@SEDA_WEB_FILES@" @ONLY)
target_include_directories(seda_monitor PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
