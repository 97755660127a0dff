# With clang and -DSOFTDPU_SANITIZE=address,undefined,fuzzer-no-link these become libFuzzer programs
# with a short seeded run as their test. Otherwise they are only compiled.
file(GLOB targets CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} *.cpp)
list(TRANSFORM targets REPLACE .cpp$ "")
add_custom_target(fuzzers)
foreach(name IN LISTS targets)
    if(NOT SOFTDPU_SANITIZE MATCHES fuzzer)
        add_library(fuzz_${name} OBJECT ${name}.cpp)
        target_link_libraries(fuzz_${name} PRIVATE softdpu_internal)
        continue()
    endif()
    add_executable(fuzz_${name} ${name}.cpp)
    target_link_libraries(fuzz_${name} PRIVATE softdpu_internal doca_argp softdpu_net)
    target_link_options(fuzz_${name} PRIVATE -fsanitize=fuzzer)
    add_dependencies(fuzzers fuzz_${name})
    add_test(NAME fuzz/${name} COMMAND fuzz_${name} -seed=1 -runs=100000 -max_len=2048
             -dict=${CMAKE_CURRENT_SOURCE_DIR}/words.dict)
endforeach()
