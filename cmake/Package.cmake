include(CMakePackageConfigHelpers)

set(package_dir ${CMAKE_INSTALL_LIBDIR}/cmake/seda)
configure_package_config_file(cmake/seda-config.cmake.in seda-config.cmake
                              INSTALL_DESTINATION ${package_dir})
write_basic_package_version_file(seda-config-version.cmake COMPATIBILITY SameMinorVersion)

install(EXPORT seda-targets NAMESPACE seda:: DESTINATION ${package_dir})
install(FILES ${PROJECT_BINARY_DIR}/seda-config.cmake
              ${PROJECT_BINARY_DIR}/seda-config-version.cmake
              cmake/Toolchain.cmake
        DESTINATION ${package_dir})
install(FILES LICENSE DESTINATION ${CMAKE_INSTALL_DOCDIR})

if(SEDA_BUILD_COMMAND)
  include(cmake/Runtime.cmake)
  install(FILES README.md CHANGELOG.md DESTINATION ${CMAKE_INSTALL_DOCDIR})
  install(DIRECTORY docs DESTINATION ${CMAKE_INSTALL_DOCDIR})
  # Not beside the docs, which the dpkg of many container images leaves out.
  install(DIRECTORY examples DESTINATION ${CMAKE_INSTALL_DATADIR}/seda
          PATTERN CMakeLists.txt EXCLUDE)
  # But the docs link to them.
  file(RELATIVE_PATH examples ${CMAKE_INSTALL_FULL_DOCDIR} ${CMAKE_INSTALL_FULL_DATADIR}/seda/examples)
  file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/doc)
  file(CREATE_LINK ${examples} ${PROJECT_BINARY_DIR}/doc/examples SYMBOLIC)
  install(FILES ${PROJECT_BINARY_DIR}/doc/examples DESTINATION ${CMAKE_INSTALL_DOCDIR})
endif()

if(SEDA_BUILD_COMMAND AND PROJECT_IS_TOP_LEVEL)
  include(cmake/Archives.cmake)
endif()
