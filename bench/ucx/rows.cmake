# UROM and the network, each beside UCX alone.
if(TARGET puppet AND TARGET softdpu_network)
    target_sources(bench PRIVATE ucx/rows.cpp)
    set_source_files_properties(ucx/rows.cpp PROPERTIES
        COMPILE_DEFINITIONS PLUGINS="${PROJECT_BINARY_DIR}/tests/plugins")
    target_link_libraries(bench PRIVATE doca_urom)
    add_dependencies(bench puppet softdpu-urom-service softdpu_network)
endif()
