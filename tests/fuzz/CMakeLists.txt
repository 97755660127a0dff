set(runs 50000)

# With clang and -DSOFTDPU_SANITIZE=address,undefined,fuzzer-no-link these become libFuzzer programs
# with a short seeded run as their test. Otherwise they are only listed, for the linter.
add_custom_target(fuzzers)

# softdpu_fuzzer(<name> [<sources under test that no library exports>...])
function(softdpu_fuzzer name)
    if(NOT SOFTDPU_SANITIZE MATCHES fuzzer)
        add_library(fuzz_${name} OBJECT EXCLUDE_FROM_ALL ${name}.cpp)
    else()
        list(TRANSFORM ARGN PREPEND ${PROJECT_SOURCE_DIR}/)
        add_executable(fuzz_${name} ${name}.cpp ${ARGN})
        target_link_libraries(fuzz_${name} PRIVATE softdpu_net nlohmann_json::nlohmann_json)
        target_compile_options(fuzz_${name} PRIVATE -O1)
        target_link_options(fuzz_${name} PRIVATE -fsanitize=fuzzer)
        set_target_properties(fuzz_${name} PROPERTIES ENABLE_EXPORTS ON)
        add_dependencies(fuzzers fuzz_${name})
        add_test(NAME fuzz/${name} COMMAND fuzz_${name} -seed=1 -runs=${runs} -max_len=2048
                 -dict=${CMAKE_CURRENT_SOURCE_DIR}/words.dict)
    endif()
    target_link_libraries(fuzz_${name} PRIVATE softdpu_internal)
    target_include_directories(fuzz_${name} PRIVATE ${PROJECT_SOURCE_DIR}/tools)
    set_target_properties(fuzz_${name} PROPERTIES UNITY_BUILD OFF)
endfunction()

softdpu_fuzzer(cuda_source tools/nvcc/rewriter.cpp tools/nvcc/device_code.cpp
               tools/nvcc/packed_structs.cpp tools/nvcc/ptx.cpp)
softdpu_fuzzer(frames src/doca/flow/crypto/gcm.cpp src/doca/flow/crypto/ipsec.cpp
               src/doca/flow/crypto/psp.cpp)
target_link_libraries(fuzz_frames PRIVATE PkgConfig::flow_cipher)
softdpu_fuzzer(network_frames)
softdpu_fuzzer(peer_input src/doca/urom/packet.cpp)
softdpu_fuzzer(typed_files src/doca/argp/command.cpp src/doca/argp/json_flags.cpp)
softdpu_fuzzer(typed_lines src/doca/urom/service_file.cpp src/dpdk/eal_arguments.cpp
               tools/dpacc/options.cpp tools/nvcc/options.cpp)
softdpu_fuzzer(virtio_rings src/doca/devemu/virtio/fuse_frame.cpp
               src/doca/devemu/virtio/virtqueue.cpp)
softdpu_fuzzer(verbs_rings)
if(TARGET softdpu_verbs)
    set(runs 10000)  # Each one opens a device and makes a queue pair.
    softdpu_fuzzer(verbs_commands)
    target_link_libraries(fuzz_verbs_commands PRIVATE softdpu_verbs)
endif()
