find_package(Boost REQUIRED COMPONENTS context)

# A name of its own, so that a program which was linked with NVIDIA's runtime is left alone.
sources_in(sources .)
add_library(softdpu_cudart SHARED ${sources})
target_include_directories(softdpu_cudart PUBLIC ${PROJECT_SOURCE_DIR}/cuda-headers)
target_link_libraries(softdpu_cudart PRIVATE softdpu_internal doca_common Boost::context)
set_target_properties(softdpu_cudart PROPERTIES SOVERSION 1)
softdpu_install_library(softdpu_cudart src/cudart/exports.map)

# The toolkit's shape. Every library that builds ask for is that one.
file(MAKE_DIRECTORY ${SDK}/cuda/lib64)
file(CREATE_LINK ${PROJECT_SOURCE_DIR}/cuda-headers ${SDK}/cuda/include SYMBOLIC)
foreach(name IN ITEMS cudart cuda)
    file(CREATE_LINK ../../${SOFTDPU_LIBDIR}/libsoftdpu_cudart.so.1 ${SDK}/cuda/lib64/lib${name}.so SYMBOLIC)
endforeach()
foreach(name IN ITEMS cudart_static cudadevrt)
    file(CONFIGURE OUTPUT ${SDK}/cuda/lib64/lib${name}.a CONTENT "INPUT(libcudart.so)\n")
endforeach()
# CMake knows a toolkit by this folder.
file(CONFIGURE OUTPUT ${SDK}/cuda/nvvm/libdevice/README CONTENT "Kernels use the C library here.\n")
file(CONFIGURE OUTPUT ${SDK}/cuda/version.txt CONTENT "CUDA Version 12.8.0\n")
install(FILES ${SDK}/cuda/version.txt DESTINATION cuda)
install(DIRECTORY ${PROJECT_SOURCE_DIR}/cuda-headers/ DESTINATION cuda/include)
install(DIRECTORY ${SDK}/cuda/lib64 ${SDK}/cuda/nvvm DESTINATION cuda)
