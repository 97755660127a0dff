find_package(GTest REQUIRED)
find_package(rapidcheck REQUIRED)

# Tests spend their time in the libraries, and there are many of them to compile.
add_compile_options(-O0)

# Benchmarks use these too.
file(GLOB sources CONFIGURE_DEPENDS support/*.cpp)
list(FILTER sources EXCLUDE REGEX /main.cpp$)
add_library(test_support STATIC ${sources})
target_include_directories(test_support PUBLIC .)
target_link_libraries(test_support PUBLIC softdpu_internal doca_dma doca_rdma doca_comch)
target_compile_definitions(test_support PRIVATE EMULATOR="${CMAKE_CROSSCOMPILING_EMULATOR}")

add_library(test_main STATIC support/main.cpp)
target_link_libraries(test_main PUBLIC test_support GTest::gmock GTest::gtest)
target_compile_definitions(test_main PUBLIC SOFTDPU_SDK="${SDK}" SOURCE_DIRECTORY="${PROJECT_SOURCE_DIR}")

# softdpu_suite(<folder> [SIDE dpu] [ROUTES <each a value of SOFTDPU_ROUTES>] [NEEDS <libraries>])
function(softdpu_suite name)
    cmake_parse_arguments(PARSE_ARGV 1 ARG "" SIDE "ROUTES;NEEDS")
    file(GLOB sources CONFIGURE_DEPENDS ${name}/*.cpp)
    add_executable(${name}_tests ${sources})
    target_link_libraries(${name}_tests PRIVATE ${ARG_NEEDS} test_main)
    if(NOT ARG_ROUTES)
        set(ARG_ROUTES shared,direct)
    endif()
    foreach(route IN LISTS ARG_ROUTES)
        add_test(NAME ${name}/${route} COMMAND ${name}_tests --gtest_brief=1)
        set_tests_properties(${name}/${route} PROPERTIES TIMEOUT 900
            SKIP_REGULAR_EXPRESSION "PASSED  . 0 tests.*SKIPPED"
            ENVIRONMENT "SOFTDPU_SIDE=${ARG_SIDE};SOFTDPU_ROUTES=${route};RC_PARAMS=seed=1")
    endforeach()
endfunction()

if(SOFTDPU_SANITIZE MATCHES address)
    set(kernel_options -fsanitize=address)
endif()
softdpu_dpa_app(test_kernels SOURCES dpa/kernels.c OPTIONS ${kernel_options})

get_property(libraries GLOBAL PROPERTY SOFTDPU_LIBRARIES)
softdpu_suite(core NEEDS doca_argp doca_flow rapidcheck)
add_dependencies(core_tests ${libraries})
softdpu_suite(engine ROUTES shared,direct deferred NEEDS rapidcheck)
softdpu_suite(dpa ROUTES shared,direct deferred NEEDS test_kernels)
softdpu_suite(peers SIDE dpu ROUTES shared direct owner deferred)

# These build and run programs as users do, without our sanitizers' runtimes.
if(NOT SOFTDPU_SANITIZE)
    if(NOT CMAKE_CROSSCOMPILING)
        find_library(JEMALLOC libjemalloc.so.2 REQUIRED)
        target_compile_definitions(peers_tests PRIVATE JEMALLOC="${JEMALLOC}")
    endif()
    softdpu_suite(tools NEEDS nlohmann_json::nlohmann_json pugixml::pugixml)
    target_compile_definitions(tools_tests PRIVATE BUILD_DIRECTORY="${PROJECT_BINARY_DIR}")
    add_test(NAME exports COMMAND ${PROJECT_SOURCE_DIR}/scripts/check-exports ${SDK}/lib64)
endif()

file(GLOB suites CONFIGURE_DEPENDS */suite.cmake)
foreach(suite IN LISTS suites)
    include(${suite})
endforeach()

add_subdirectory(fuzz)
