# Installs the compiler's C++ runtime in a folder of seda's own, so that the installed command also
# runs on a system whose libstdc++ is older. Linking it statically would not do: yaml-cpp and
# simdjson would load the system's beside it.
set(SEDA_RUNTIME_DIR ${CMAKE_INSTALL_LIBDIR}/seda)

foreach(library libstdc++.so.6 libgcc_s.so.1)
  execute_process(COMMAND ${CMAKE_CXX_COMPILER} -print-file-name=${library}
                  OUTPUT_VARIABLE original OUTPUT_STRIP_TRAILING_WHITESPACE
                  COMMAND_ERROR_IS_FATAL ANY)
  set(copy ${PROJECT_BINARY_DIR}/runtime/${library})
  file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/runtime)
  # Debug information is nine tenths of its size. The symbols stay, for `seda stacks`.
  execute_process(COMMAND ${CMAKE_STRIP} --strip-debug -o ${copy} ${original}
                  COMMAND_ERROR_IS_FATAL ANY)
  install(FILES ${copy} DESTINATION ${SEDA_RUNTIME_DIR})
endforeach()

cmake_path(RELATIVE_PATH CMAKE_INSTALL_FULL_LIBDIR BASE_DIRECTORY ${CMAKE_INSTALL_FULL_BINDIR}
           OUTPUT_VARIABLE libraries)
set_property(TARGET seda_command APPEND PROPERTY INSTALL_RPATH $ORIGIN/${libraries}/seda)
# An RPATH, unlike a RUNPATH, is not overruled by an old libstdc++ in LD_LIBRARY_PATH.
target_link_options(seda_command PRIVATE LINKER:--disable-new-dtags)
