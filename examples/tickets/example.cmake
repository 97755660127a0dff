if(NOT TARGET softdpu_verbs)
    return()
endif()

add_executable(ticket_office tickets/office.c)
target_link_libraries(ticket_office PRIVATE example_common doca_rdma)
add_executable(ticket_visitor tickets/visitor.c)
target_link_libraries(ticket_visitor PRIVATE rdmacm ibverbs)
add_dependencies(ticket_visitor softdpu_verbs)

# Our sanitized libraries cannot be preloaded into `softdpu pair` and its children.
if(BUILD_TESTING AND NOT SOFTDPU_SANITIZE)
    add_test(NAME example/tickets COMMAND softdpu pair --check strict --side host --verbs --
             $<TARGET_FILE:ticket_office> ::: $<TARGET_FILE:ticket_visitor> 200)
endif()
