# What `cpack` makes: a tarball, and a .deb on systems that can work out its dependencies.
set(CPACK_GENERATOR TGZ)
find_program(SEDA_SHLIBDEPS dpkg-shlibdeps)
if(SEDA_SHLIBDEPS)
  list(APPEND CPACK_GENERATOR DEB)
endif()

set(CPACK_VERBATIM_VARIABLES ON)
set(CPACK_PACKAGE_FILE_NAME seda-${PROJECT_VERSION}-linux-${CMAKE_SYSTEM_PROCESSOR})
set(CPACK_PACKAGE_CONTACT "The seda authors")
set(CPACK_PACKAGE_DESCRIPTION [[
seda splits an application into stages. Each has its own bounded queue and its
own threads, and a controller sizes each pool as the load changes. This has the
command, which runs pipelines from YAML files, and the C++23 libraries.]])
set(CPACK_INSTALL_DEFAULT_DIRECTORY_PERMISSIONS
    OWNER_READ OWNER_WRITE OWNER_EXECUTE GROUP_READ GROUP_EXECUTE WORLD_READ WORLD_EXECUTE)
set(CPACK_STRIP_FILES OFF) # `seda stacks` needs the symbols.

set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS_PRIVATE_DIRS ${PROJECT_BINARY_DIR}/runtime)
# Only a program that links the libraries needs these.
string(JOIN ", " CPACK_DEBIAN_PACKAGE_SUGGESTS
       libboost-program-options${Boost_VERSION_MAJOR}.${Boost_VERSION_MINOR}-dev
       libdw-dev libnats-dev libpcre2-dev libsimdjson-dev libyaml-cpp-dev libzstd-dev
       pkg-config zlib1g-dev)

include(CPack)
