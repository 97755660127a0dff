softdpu_tool(nvcc cuda/bin)
set_target_properties(nvcc PROPERTIES INSTALL_RPATH $ORIGIN/../../${SOFTDPU_LIBDIR})
file(MAKE_DIRECTORY ${SDK}/cuda/bin)
file(CREATE_LINK nvcc ${SDK}/cuda/bin/nvlink SYMBOLIC)
install(FILES ${SDK}/cuda/bin/nvlink DESTINATION cuda/bin)

# softdpu_cuda_sources(<target> <.cu files> [OPTIONS <nvcc options>])
# Compiles the files with our nvcc, as part of the target.
function(softdpu_cuda_sources target)
    cmake_parse_arguments(PARSE_ARGV 1 ARG "" "" OPTIONS)
    set(options -Wall -Wextra -Wno-missing-field-initializers $<$<BOOL:${SOFTDPU_WERROR}>:-Werror>)
    if(SOFTDPU_SANITIZE)
        list(APPEND options -fsanitize=${SOFTDPU_SANITIZE})
    endif()
    foreach(source IN LISTS ARG_UNPARSED_ARGUMENTS)
        string(MAKE_C_IDENTIFIER ${source} name)
        set(object ${CMAKE_CURRENT_BINARY_DIR}/${target}_${name}.o)
        add_custom_command(OUTPUT ${object}
            COMMAND nvcc -ccbin ${CMAKE_CXX_COMPILER} -std=c++20 -O1 -g -DDOCA_ALLOW_EXPERIMENTAL_API
                    -I${PROJECT_SOURCE_DIR}/include -I${PROJECT_SOURCE_DIR}/src -I${CMAKE_CURRENT_SOURCE_DIR}
                    -Xcompiler=-fPIC ${options} ${ARG_OPTIONS} -MD -MF ${object}.d -c ${CMAKE_CURRENT_SOURCE_DIR}/${source} -o ${object}
            DEPENDS nvcc ${source} DEPFILE ${object}.d VERBATIM COMMAND_EXPAND_LISTS)
        target_sources(${target} PRIVATE ${object})
    endforeach()
    target_link_libraries(${target} PRIVATE softdpu_cudart)
endfunction()
