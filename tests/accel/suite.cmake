find_package(ZLIB QUIET)
if(ZLIB_FOUND AND TARGET doca_sha AND TARGET doca_compress)
    softdpu_suite(accel SIDE dpu ROUTES shared,direct owner
                  NEEDS doca_sha doca_aes_gcm doca_compress doca_erasure_coding ZLIB::ZLIB rapidcheck)
endif()
