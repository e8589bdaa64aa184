find_package(Threads REQUIRED)
find_package(Boost 1.81 CONFIG REQUIRED)

# moodycamel ships no CMake package on Debian, and each system puts the header somewhere else.
find_path(SEDA_CONCURRENTQUEUE_INCLUDE_DIR concurrentqueue.h REQUIRED
          PATH_SUFFIXES concurrentqueue/moodycamel concurrentqueue moodycamel)

if(SEDA_BUILD_COMMAND)
  find_package(Boost 1.81 CONFIG REQUIRED COMPONENTS program_options)
  find_package(simdjson CONFIG REQUIRED)
  find_package(yaml-cpp CONFIG REQUIRED)
  find_package(PkgConfig REQUIRED)
  pkg_check_modules(SEDA_PCRE2 REQUIRED IMPORTED_TARGET libpcre2-8)
  pkg_check_modules(SEDA_DW REQUIRED IMPORTED_TARGET libdw)
  pkg_check_modules(SEDA_COMPRESSION REQUIRED IMPORTED_TARGET zlib libzstd)

  if(TARGET yaml-cpp::yaml-cpp)
    set(SEDA_YAML_TARGET yaml-cpp::yaml-cpp)
  else()
    set(SEDA_YAML_TARGET yaml-cpp) # Its name before 0.8.
  endif()
endif()

# A part that can be left out is left out only on request, and never because its library is missing.
function(seda_find_optional part module debian_package)
  if(SEDA_WITH_${part})
    pkg_check_modules(SEDA_${part} QUIET IMPORTED_TARGET ${module})
    if(NOT SEDA_${part}_FOUND)
      message(FATAL_ERROR "seda needs ${module}, which pkg-config did not find. Install it (on Debian, "
                          "${debian_package}), or build without it: -DSEDA_WITH_${part}=OFF")
    endif()
  endif()
endfunction()

seda_find_optional(NATS libnats>=3.4 libnats-dev) # Debian's CMake package for it is broken.
seda_find_optional(JEMALLOC jemalloc libjemalloc-dev)
