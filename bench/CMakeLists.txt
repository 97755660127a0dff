if(SOFTDPU_SANITIZE)
    return()
endif()

softdpu_dpa_app(bench_kernels SOURCES kernels.c)
file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_executable(bench ${sources})
target_link_libraries(bench PRIVATE bench_kernels test_support)
target_compile_definitions(bench PRIVATE SOFTDPU_SDK="${SDK}")

# Rows that need optional libraries or programs of their own.
file(GLOB parts CONFIGURE_DEPENDS */rows.cmake)
foreach(part IN LISTS parts)
    include(${part})
endforeach()
