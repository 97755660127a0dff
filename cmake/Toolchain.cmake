# Compiler settings for all targets.

set(CMAKE_C_STANDARD 11)
set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)

# Parsing headers is most of the cost of compiling and of linting, so sources go in batches.
if(NOT DEFINED CMAKE_UNITY_BUILD)
    set(CMAKE_UNITY_BUILD ON)
endif()
set(CMAKE_UNITY_BUILD_BATCH_SIZE 16)

find_program(CCACHE ccache)
if(CCACHE AND NOT DEFINED CMAKE_CXX_COMPILER_LAUNCHER)
    set(CMAKE_C_COMPILER_LAUNCHER ${CCACHE})
    set(CMAKE_CXX_COMPILER_LAUNCHER ${CCACHE})
endif()

# Line tables are enough for backtraces through the libraries, and halve the build time.
set(CMAKE_CXX_FLAGS_RELWITHDEBINFO "-O2 -g1")
set(CMAKE_C_FLAGS_RELWITHDEBINFO "-O2 -g")

add_compile_options(-Wall -Wextra -Wno-missing-field-initializers -Wundef -Wcast-align
                    $<$<BOOL:${SOFTDPU_WERROR}>:-Werror>)
add_compile_definitions(DOCA_ALLOW_EXPERIMENTAL_API)

if(SOFTDPU_SANITIZE)
    set(CMAKE_CXX_FLAGS_RELWITHDEBINFO "-Og -g1")
    # C callers may pass any integer as an enum, and entry points must be able to refuse it.
    add_compile_options(-fsanitize=${SOFTDPU_SANITIZE} -fno-sanitize=enum -fno-sanitize-recover=all
                        -fno-omit-frame-pointer)
    add_link_options(-fsanitize=${SOFTDPU_SANITIZE})
endif()
