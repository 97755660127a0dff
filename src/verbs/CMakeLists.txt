find_path(VERBS_INCLUDE_DIR infiniband/verbs.h)
find_path(RDMACM_INCLUDE_DIR rdma/rdma_cma.h)
if(NOT VERBS_INCLUDE_DIR OR NOT RDMACM_INCLUDE_DIR)
    message(STATUS "Leaving out --verbs, which needs the headers of libibverbs and librdmacm")
    return()
endif()

sources_in(sources .)
add_library(softdpu_verbs SHARED ${sources})
target_link_libraries(softdpu_verbs PRIVATE softdpu_preload)
# librdmacm's header and the kernel's define the same names.
set_source_files_properties(bridge.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
softdpu_install_library(softdpu_verbs src/verbs/exports.map)
