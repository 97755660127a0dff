function(softdpu_tool name folder)
    file(GLOB sources CONFIGURE_DEPENDS ${name}/*.cpp)
    add_executable(${name} ${sources})
    target_include_directories(${name} PRIVATE .)
    target_link_libraries(${name} PRIVATE softdpu_base ${ARGN})
    target_compile_definitions(${name} PRIVATE
        SOFTDPU_VERSION="${PROJECT_VERSION}" SOFTDPU_LIBDIR="${SOFTDPU_LIBDIR}")
    target_compile_options(${name} PRIVATE -Og)  # They spend their time waiting for other programs.
    softdpu_install_program(${name} ${folder})
endfunction()

softdpu_tool(softdpu bin CLI11::CLI11 nlohmann_json::nlohmann_json)
softdpu_tool(dpacc tools PkgConfig::libdw nlohmann_json::nlohmann_json)

# softdpu_dpa_app(<target> [UNCHECKED] [PCC|FLEXIO] SOURCES <device sources> [OPTIONS <compiler flags>])
# Compiles device code with our dpacc. The application's symbol is named <target>.
# UNCHECKED is for tests whose kernels do on purpose what the DPA cannot. PCC is for congestion control.
function(softdpu_dpa_app target)
    cmake_parse_arguments(PARSE_ARGV 1 ARG "UNCHECKED;PCC;FLEXIO" "" "SOURCES;OPTIONS")
    set(archive ${CMAKE_CURRENT_BINARY_DIR}/lib${target}.a)
    set(options -O2 -Wall -Wextra $<$<BOOL:${SOFTDPU_WERROR}>:-Werror> ${ARG_OPTIONS})
    if(ARG_UNCHECKED)
        set(checks -no-dpa-checks)
    endif()
    set(library doca_dpa)
    if(ARG_PCC)
        set(library doca_pcc)
        set(device_library -device-libs=-ldoca_pcc_dev)
    elseif(ARG_FLEXIO)
        set(library flexio)
    endif()
    file(GLOB headers ${PROJECT_SOURCE_DIR}/include/*.h ${PROJECT_SOURCE_DIR}/include/*/*.h *.h)
    add_custom_command(OUTPUT ${archive}
        COMMAND dpacc ${ARG_SOURCES} -o ${archive} -hostcc=${CMAKE_C_COMPILER} -mcpu=nv-dpa-bf3
                --app-name=${target} ${checks} ${device_library}
                "--devicecc-options=$<JOIN:${options}, >"
        DEPENDS dpacc ${library} softdpu_dpa_image ${ARG_SOURCES} ${headers}
        WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR} VERBATIM)
    add_custom_target(${target}_archive DEPENDS ${archive})
    add_dependencies(${target}_archive flexio)  # dpacc offers it to every image.
    add_library(${target} INTERFACE)
    target_link_libraries(${target} INTERFACE ${archive} ${library})
    add_dependencies(${target} ${target}_archive)

    # Never built: it puts the sources in the compilation database, for the linter and editors.
    add_library(${target}_lint OBJECT EXCLUDE_FROM_ALL ${ARG_SOURCES})
    target_include_directories(${target}_lint PRIVATE ${PROJECT_SOURCE_DIR}/include)
    set(definitions ${ARG_OPTIONS})
    list(FILTER definitions INCLUDE REGEX ^-D)
    target_compile_definitions(${target}_lint PRIVATE __DPA__ __dpa_global__= __dpa_rpc__= ${definitions})
endfunction()

file(GLOB tools CONFIGURE_DEPENDS */tool.cmake)
foreach(tool IN LISTS tools)
    include(${tool})
endforeach()
