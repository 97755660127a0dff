# The functions of find_package(SoftDPU). SoftDPU's own build uses them too.
cmake_policy(PUSH)
cmake_policy(VERSION 3.16...3.22)

# softdpu_target(<target> [SIDE host|dpu] [API <release>])
# Builds one target as `softdpu run --side` and `--api` would, whatever the environment says.
function(softdpu_target target)
    cmake_parse_arguments(PARSE_ARGV 1 ARG "" "SIDE;API" "")
    if(DEFINED ARG_UNPARSED_ARGUMENTS OR DEFINED ARG_KEYWORDS_MISSING_VALUES)
        message(FATAL_ERROR "expected: softdpu_target(<target> [SIDE host|dpu] [API <release>])")
    endif()
    if(ARG_SIDE STREQUAL "dpu")
        target_compile_definitions(${target} PRIVATE DOCA_ARCH_DPU)
        target_compile_options(${target} BEFORE PRIVATE $<$<COMPILE_LANGUAGE:C,CXX>:-funsigned-char>)
    elseif(ARG_SIDE STREQUAL "host")
        target_compile_definitions(${target} PRIVATE DOCA_ARCH_HOST)
    elseif(DEFINED ARG_SIDE)
        message(FATAL_ERROR "the SIDE of ${target} is '${ARG_SIDE}', but must be host or dpu")
    endif()
    if(NOT DEFINED ARG_API)
        return()
    endif()

    get_property(prefix GLOBAL PROPERTY SoftDPU_PREFIX)
    set(trees "${prefix}/share/softdpu/releases")
    if(NOT ARG_API MATCHES "^([0-9]+)[.]([0-9]+)$" OR NOT IS_DIRECTORY "${trees}/${ARG_API}")
        file(GLOB releases RELATIVE "${trees}" "${trees}/*")
        list(JOIN releases ", " releases)
        message(FATAL_ERROR "the API of ${target} is '${ARG_API}', but the releases are ${releases}")
    endif()
    math(EXPR number "${CMAKE_MATCH_1} * 100 + ${CMAKE_MATCH_2}")
    target_compile_definitions(${target} PRIVATE SOFTDPU_API=${number})
    target_include_directories(${target} SYSTEM BEFORE PRIVATE "${trees}/${ARG_API}/include")
endfunction()

# softdpu_add_dpa_app(<name> SOURCES <device sources> [PCC|FLEXIO] [API <release>]
#                     [OPTIONS <compiler flags>] [DPACC_OPTIONS <flags>] [DEPENDS <files>])
# A library target whose doca_dpa_app has the same name. The sources get the definitions and include
# directories of the target <name>_dpa_sources, which is never built, but shows them to editors.
function(softdpu_add_dpa_app name)
    cmake_parse_arguments(PARSE_ARGV 1 ARG "PCC;FLEXIO" API "SOURCES;OPTIONS;DPACC_OPTIONS;DEPENDS")
    set(library SoftDPU::doca_dpa)
    if(ARG_PCC)
        set(library SoftDPU::doca_pcc)
        list(APPEND ARG_DPACC_OPTIONS -device-libs=-ldoca_pcc_dev)
    elseif(ARG_FLEXIO)
        set(library SoftDPU::flexio)
    endif()

    # The list of headers has paths as the compiler was given them, and is read from another folder.
    set(sources)
    foreach(source IN LISTS ARG_SOURCES)
        get_filename_component(source "${source}" ABSOLUTE)
        list(APPEND sources "${source}")
    endforeach()
    list(JOIN ARG_OPTIONS " " options)
    string(REGEX REPLACE "(^| )-I *([^/$ '\"])" "\\1-I\"${CMAKE_CURRENT_SOURCE_DIR}/\"\\2" options "${options}")

    set(kernels ${name}_dpa_sources)
    add_library(${kernels} OBJECT EXCLUDE_FROM_ALL ${ARG_SOURCES})
    set_target_properties(${kernels} PROPERTIES UNITY_BUILD OFF LINKER_LANGUAGE C)
    target_link_libraries(${kernels} PRIVATE SoftDPU::doca_common)
    if(DEFINED ARG_API)
        softdpu_target(${kernels} API ${ARG_API})
    endif()
    # As options, these stay out of what dpacc is given. It has its own.
    separate_arguments(shown UNIX_COMMAND "${options}")
    list(FILTER shown INCLUDE REGEX "^-([DIU].|std=)")
    target_compile_options(${kernels} PRIVATE -D__DPA__ -D__NV_DPA -D__dpa_global__= -D__dpa_rpc__=
                           -funsigned-char ${shown})

    set(definitions "$<TARGET_PROPERTY:${kernels},COMPILE_DEFINITIONS>")
    set(folders "$<TARGET_PROPERTY:${kernels},INCLUDE_DIRECTORIES>")
    separate_arguments(flags UNIX_COMMAND "${CMAKE_C_FLAGS}")
    list(FILTER flags INCLUDE REGEX "^(-[DU].|--coverage$)")
    list(APPEND flags "$<FILTER:$<TARGET_PROPERTY:${kernels},COMPILE_OPTIONS>,INCLUDE,^--coverage$>")

    set(archive "${CMAKE_CURRENT_BINARY_DIR}/lib${name}.a")
    if(CMAKE_VERSION VERSION_GREATER_EQUAL 3.20)
        set(headers DEPFILE "${archive}.d")
    endif()
    add_custom_command(OUTPUT "${archive}"
        COMMAND SoftDPU::dpacc ${sources} -o "${archive}" -MF "${archive}.d"
                "-hostcc=${CMAKE_C_COMPILER}" -mcpu=nv-dpa-bf3 --app-name=${name} ${ARG_DPACC_OPTIONS}
                "$<$<BOOL:${definitions}>:-D;$<JOIN:${definitions},;-D;>>"
                "$<$<BOOL:${folders}>:-I;$<JOIN:${folders},;-I;>>"
                "--devicecc-options=-g $<JOIN:${flags}, > ${options}"
        DEPENDS SoftDPU::dpacc ${sources} ${ARG_DEPENDS} ${headers}
        WORKING_DIRECTORY "${CMAKE_CURRENT_SOURCE_DIR}" VERBATIM COMMAND_EXPAND_LISTS)
    add_custom_target(${name}_archive DEPENDS "${archive}")
    add_library(${name} INTERFACE)
    target_link_libraries(${name} INTERFACE "${archive}" ${library})
    add_dependencies(${name} ${name}_archive)
endfunction()

cmake_policy(POP)
