find_package(benchmark REQUIRED)

softdpu_dpa_app(bench_kernels SOURCES kernels.c)
file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_executable(bench ${sources})
target_link_libraries(bench PRIVATE bench_kernels test_support benchmark::benchmark)
