include(CMakePackageConfigHelpers)

set(package_dir ${CMAKE_INSTALL_LIBDIR}/cmake/seda)
configure_package_config_file(cmake/seda-config.cmake.in seda-config.cmake
                              INSTALL_DESTINATION ${package_dir})
write_basic_package_version_file(seda-config-version.cmake COMPATIBILITY SameMinorVersion)

install(EXPORT seda-targets NAMESPACE seda:: DESTINATION ${package_dir})
install(FILES ${PROJECT_BINARY_DIR}/seda-config.cmake
              ${PROJECT_BINARY_DIR}/seda-config-version.cmake
        DESTINATION ${package_dir})
install(FILES LICENSE DESTINATION ${CMAKE_INSTALL_DOCDIR})
