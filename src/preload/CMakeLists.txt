sources_in(sources .)
add_library(softdpu_preload OBJECT ${sources})
target_link_libraries(softdpu_preload PUBLIC softdpu_internal doca_common ${CMAKE_DL_LIBS})
# It defines the C library's own names, which fortified headers would wrap.
target_compile_options(softdpu_preload PUBLIC -U_FORTIFY_SOURCE PRIVATE -fvisibility=hidden)
