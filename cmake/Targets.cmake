# Gives one of this project's own targets its language level, warnings and sanitizers.
function(seda_configure target)
  target_compile_features(${target} PUBLIC cxx_std_23)
  set_target_properties(${target} PROPERTIES CXX_EXTENSIONS OFF)
  target_compile_options(${target} PRIVATE
    -Wall -Wextra -Wpedantic -Wconversion -Wsign-conversion -Wshadow -Wold-style-cast
    -Wnon-virtual-dtor -Woverloaded-virtual -Wimplicit-fallthrough
    $<$<BOOL:${SEDA_WARNINGS_AS_ERRORS}>:-Werror>)
  if(CMAKE_CXX_COMPILER_ID STREQUAL "Clang") # It has these against the headers of doctest and Beast.
    target_compile_options(${target} PRIVATE
      -Wno-c2y-extensions "-Wno-\#warnings" -Wno-deprecated-declarations)
  endif()
  if(SEDA_SANITIZE)
    target_compile_options(${target} PUBLIC
      -fsanitize=${SEDA_SANITIZE} -fno-sanitize-recover=all -fno-omit-frame-pointer)
    target_compile_definitions(${target} PUBLIC _GLIBCXX_ASSERTIONS)
    target_link_options(${target} PUBLIC -fsanitize=${SEDA_SANITIZE})
  endif()
  if(SEDA_SANITIZE STREQUAL "thread")
    target_compile_definitions(${target} PRIVATE SEDA_THREAD_SANITIZER)
    # g++ warns of every fence. No data is handed over by a fence alone, except inside RunFifo.
    target_compile_options(${target} PRIVATE $<$<CXX_COMPILER_ID:GNU>:-Wno-tsan>)
  endif()
endfunction()

# seda_install(<target> <the folder where it lands> [<more for install()>...])
# It finds seda's shared libraries by a relative path, so the installed tree can be moved.
function(seda_install target folder)
  if(BUILD_SHARED_LIBS)
    cmake_path(RELATIVE_PATH CMAKE_INSTALL_FULL_LIBDIR BASE_DIRECTORY ${folder}
               OUTPUT_VARIABLE libraries)
    set_property(TARGET ${target} APPEND PROPERTY INSTALL_RPATH $ORIGIN/${libraries})
  endif()
  install(TARGETS ${target} EXPORT seda-targets ${ARGN})
endfunction()

# Makes the library seda::<name> from the current folder's src/ and include/. Each module has an
# include root of its own, so an include against the direction of the links does not compile.
# A COLD one is off the per-event path, and is optimised less to save a third of its build time.
function(seda_module name)
  cmake_parse_arguments(PARSE_ARGV 1 arg COLD "" "")
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS src/*.cpp)
  file(GLOB_RECURSE headers CONFIGURE_DEPENDS include/*.hpp)
  add_library(seda_${name} ${sources})
  add_library(seda::${name} ALIAS seda_${name})
  target_sources(seda_${name} PUBLIC FILE_SET HEADERS BASE_DIRS include FILES ${headers})
  target_include_directories(seda_${name} PRIVATE src)
  set_target_properties(seda_${name} PROPERTIES
    EXPORT_NAME ${name}
    POSITION_INDEPENDENT_CODE ON
    VERSION ${PROJECT_VERSION}
    SOVERSION ${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR})
  # Without this, position-independent code cannot inline a library's own functions.
  target_compile_options(seda_${name} PRIVATE -fno-semantic-interposition)
  if(arg_COLD)
    target_compile_options(seda_${name} PRIVATE $<$<CONFIG:Release>:-O1>)
  endif()
  seda_configure(seda_${name})
  if(SEDA_INSTALL)
    seda_install(seda_${name} ${CMAKE_INSTALL_FULL_LIBDIR} FILE_SET HEADERS)
  endif()
endfunction()

# seda_program(<name> SOURCES ... LINK ...)
function(seda_program name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "SOURCES;LINK")
  add_executable(${name} ${arg_SOURCES})
  target_link_libraries(${name} PRIVATE ${arg_LINK})
  seda_configure(${name})
  list(LENGTH arg_SOURCES count)
  if(count EQUAL 1)
    set_target_properties(${name} PROPERTIES UNITY_BUILD OFF)
  endif()
endfunction()
