# What the examples need to build by themselves, against an installed SoftDPU. Our own build has
# the same names.
find_package(SoftDPU REQUIRED)
find_package(PkgConfig REQUIRED)
pkg_check_modules(ucx QUIET IMPORTED_TARGET ucx)
pkg_check_modules(verbs QUIET libibverbs librdmacm)
if(verbs_FOUND AND TARGET SoftDPU::doca_verbs)
    set(HAS_VERBS ON)
endif()

set(CMAKE_CUDA_COMPILER "${SoftDPU_PREFIX}/cuda/bin/nvcc")
set(CMAKE_CUDA_ARCHITECTURES 80)
set(CMAKE_CUDA_STANDARD 17)
enable_language(CUDA)
set(CUDA_HEADERS "${SoftDPU_PREFIX}/cuda/include")

add_compile_definitions(DOCA_ALLOW_EXPERIMENTAL_API)
set(BUILD_TESTING ON)
enable_testing()

function(softdpu_dpa_app)
    softdpu_add_dpa_app(${ARGV})
endfunction()

function(softdpu_cuda_sources target source)
    target_sources(${target} PRIVATE ${source})
endfunction()

function(softdpu_install_program)
endfunction()
