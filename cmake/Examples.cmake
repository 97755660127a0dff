# The examples' sources are installed whole. These are installed ready to run as well, since they
# need no library that SoftDPU does not.
foreach(example IN ITEMS baton beacon collatz incast reflector shout ticket_office ticket_visitor)
    if(TARGET ${example})
        set_target_properties(${example} PROPERTIES INSTALL_RPATH $ORIGIN/../../${SOFTDPU_LIBDIR})
        install(TARGETS ${example} RUNTIME DESTINATION libexec/examples)
    endif()
endforeach()

# The tutorial is a project of its own. This is never built: it shows its sources to the linter.
file(GLOB sources CONFIGURE_DEPENDS examples/tutorial/*.c)
add_library(tutorial_lint OBJECT EXCLUDE_FROM_ALL ${sources})
target_link_libraries(tutorial_lint PRIVATE example_common)
target_compile_definitions(tutorial_lint PRIVATE __dpa_rpc__=)
set_target_properties(tutorial_lint PROPERTIES UNITY_BUILD OFF)
