if(NOT TARGET doca_urom)
    return()
endif()

# One plugin that works, and the same with each of the flaws that keep it off the service's list.
function(test_plugin name folder)
    add_library(${name} MODULE urom/plugin.c)
    target_link_libraries(${name} PRIVATE doca_urom)
    target_compile_definitions(${name} PRIVATE SOFTDPU_EITHER_SIDE ${ARGN})
    set_target_properties(${name} PROPERTIES PREFIX "" LIBRARY_OUTPUT_DIRECTORY ${folder})
    add_dependencies(urom_tests ${name})
endfunction()

softdpu_suite(urom NEEDS doca_urom)
add_dependencies(urom_tests softdpu softdpu-urom-service)
target_compile_definitions(urom_tests PRIVATE PLUGINS="${CMAKE_CURRENT_BINARY_DIR}/plugins")
test_plugin(puppet plugins/good)
test_plugin(puppet_of_doca_9 plugins/flawed FLAW_RELEASE)
test_plugin(puppet_that_dies plugins/flawed FLAW_LOADING)
