# Builds and runs the project in this folder.
function(run)
  execute_process(COMMAND ${ARGV} COMMAND_ERROR_IS_FATAL ANY)
endfunction()

set(work ${SEDA_BUILD}/tests/${WAY})
file(REMOVE_RECURSE ${work})

if(WAY STREQUAL "find_package")
  run(${CMAKE_COMMAND} --install ${SEDA_BUILD} --prefix ${work}/prefix)
  run(${work}/prefix/bin/seda run ${SEDA_SOURCE}/examples/reshape.yaml)
endif()

run(${CMAKE_COMMAND} -S ${CMAKE_CURRENT_LIST_DIR} -B ${work}/build -G ${GENERATOR} -DWAY=${WAY}
    -DSEDA_SOURCE=${SEDA_SOURCE} -DCMAKE_PREFIX_PATH=${work}/prefix -DCMAKE_CXX_COMPILER=${COMPILER})
run(${CMAKE_COMMAND} --build ${work}/build)
run(${work}/build/hello)

if(WAY STREQUAL "find_package")
  run(${work}/build/custom_type run ${SEDA_SOURCE}/examples/custom_type.yaml)
endif()
