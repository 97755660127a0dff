find_package(zydis QUIET)
if(NOT zydis_FOUND OR NOT CMAKE_SYSTEM_PROCESSOR STREQUAL x86_64)
    message(STATUS "Leaving out --vfio, which needs Zydis and x86-64")
    return()
endif()

sources_in(sources .)
add_library(softdpu_vfio SHARED ${sources})
target_link_libraries(softdpu_vfio PRIVATE softdpu_internal doca_common Zydis::Zydis ${CMAKE_DL_LIBS})
# It defines the C library's own names, which fortified headers would wrap.
target_compile_options(softdpu_vfio PRIVATE -U_FORTIFY_SOURCE -fvisibility=hidden)
softdpu_install_library(softdpu_vfio cmake/only-c.map)
