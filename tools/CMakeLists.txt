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

softdpu_tool(softdpu bin CLI11::CLI11 nlohmann_json::nlohmann_json pugixml::pugixml)
softdpu_tool(dpacc tools PkgConfig::libdw nlohmann_json::nlohmann_json)
add_executable(SoftDPU::softdpu ALIAS softdpu)
add_executable(SoftDPU::dpacc ALIAS dpacc)
add_dependencies(dpacc doca_dpa softdpu_dpa_image)  # It links them into device images.

set_property(GLOBAL PROPERTY SoftDPU_PREFIX ${SDK})
include(${PROJECT_SOURCE_DIR}/packaging/SoftDPUFunctions.cmake)

# softdpu_add_dpa_app, with our warnings. UNCHECKED is for tests whose kernels do on purpose what the
# DPA cannot.
function(softdpu_dpa_app target)
    cmake_parse_arguments(PARSE_ARGV 1 ARG UNCHECKED "" "")
    set(libraries softdpu_dpa_image)
    if("PCC" IN_LIST ARGN)
        list(APPEND libraries doca_pcc flexio)
    elseif("FLEXIO" IN_LIST ARGN)
        list(APPEND libraries flexio)
    endif()
    if(ARG_UNCHECKED)
        set(checks DPACC_OPTIONS -no-dpa-checks)
    endif()
    softdpu_add_dpa_app(${target} OPTIONS -O2 -Wall -Wextra $<$<BOOL:${SOFTDPU_WERROR}>:-Werror>
                        DEPENDS ${libraries} ${checks} ${ARG_UNPARSED_ARGUMENTS})
endfunction()

file(GLOB tools CONFIGURE_DEPENDS */tool.cmake)
foreach(tool IN LISTS tools)
    include(${tool})
endforeach()
