pkg_check_modules(bench_codecs QUIET IMPORTED_TARGET libcrypto libisal liblz4 libxxhash)
if(TARGET doca_sha AND TARGET doca_compress)
    target_sources(bench PRIVATE accel/accelerators.cpp)
    target_include_directories(bench PRIVATE .)
    target_link_libraries(bench PRIVATE
        doca_sha doca_aes_gcm doca_compress doca_erasure_coding PkgConfig::bench_codecs)
endif()
