if(NOT HAS_VERBS)
    return()
endif()

add_executable(ticket_office tickets/office.c)
target_link_libraries(ticket_office PRIVATE example_common SoftDPU::doca_rdma)
add_executable(ticket_visitor tickets/visitor.c)
target_link_libraries(ticket_visitor PRIVATE rdmacm ibverbs)

# Our sanitized libraries cannot be preloaded into `softdpu pair` and its children.
if(BUILD_TESTING AND NOT SOFTDPU_SANITIZE)
    add_test(NAME example/tickets COMMAND SoftDPU::softdpu pair --check strict --ready listening --side host --verbs --
             ${LAUNCHER} $<TARGET_FILE:ticket_office> ::: ${LAUNCHER} $<TARGET_FILE:ticket_visitor> 200)
endif()
