add_library(softdpu_internal INTERFACE)
target_include_directories(softdpu_internal INTERFACE . ${PROJECT_SOURCE_DIR}/include)
target_link_libraries(softdpu_internal INTERFACE fmt::fmt Threads::Threads)
target_compile_definitions(softdpu_internal INTERFACE SOFTDPU_EITHER_SIDE)
target_compile_options(softdpu_internal INTERFACE
    -fno-semantic-interposition -fvisibility-inlines-hidden -fno-plt
    # This would also claim static room for another library's variables, which dlopen may not have.
    $<$<NOT:$<BOOL:$<TARGET_PROPERTY:USES_FOREIGN_TLS>>>:-ftls-model=initial-exec>
    # A wide load of fields that were just stored one by one stalls until the stores retire.
    -fno-tree-slp-vectorize)

function(sources_in variable)
    list(TRANSFORM ARGN APPEND /*.cpp)
    file(GLOB_RECURSE found CONFIGURE_DEPENDS ${ARGN})
    set(${variable} ${found} PARENT_SCOPE)
endfunction()

# The lowest layers, which the tools link too.
sources_in(sources base diag lab)
add_library(softdpu_base OBJECT ${sources})
target_link_libraries(softdpu_base PUBLIC softdpu_internal ${CMAKE_DL_LIBS}
                      PRIVATE nlohmann_json::nlohmann_json)
target_include_directories(softdpu_base SYSTEM PRIVATE ${TOML_INCLUDE_DIR} ${VALGRIND_INCLUDE_DIR})
# These two parse heavy headers and rarely change.
set_source_files_properties(diag/json.cpp lab/config_file.cpp PROPERTIES
    SKIP_UNITY_BUILD_INCLUSION ON COMPILE_OPTIONS -Og)

sources_in(sources fabric device doca/common)
softdpu_library(doca_common PACKAGE doca-common SOURCES ${sources} SHARES_INTERNALS)
target_link_libraries(doca_common PRIVATE softdpu_base)

sources_in(sources doca/dpa)
softdpu_library(doca_dpa PACKAGE doca-dpa SOURCES ${sources} NEEDS doca_common SHARES_INTERNALS)

foreach(name IN ITEMS argp dma)
    sources_in(sources doca/${name})
    softdpu_library(doca_${name} PACKAGE doca-${name} SOURCES ${sources} NEEDS doca_common)
endforeach()
target_link_libraries(doca_argp PRIVATE nlohmann_json::nlohmann_json)

foreach(name IN ITEMS comch devemu rdma)
    sources_in(sources doca/${name})
    softdpu_library(doca_${name} PACKAGE doca-${name} SOURCES ${sources} NEEDS doca_common doca_dpa)
endforeach()

add_subdirectories(.)
add_subdirectories(doca)

# dpacc links this into device images, whatever we were built with ourselves.
add_library(softdpu_dpa_image STATIC
    doca/dpa_image/callouts.c doca/dpa_image/calls.c doca/dpa_image/strings.c)
target_include_directories(softdpu_dpa_image PRIVATE ${PROJECT_SOURCE_DIR}/include)
target_compile_options(softdpu_dpa_image PRIVATE
    -O2 -g0 -fvisibility=hidden -fno-sanitize=all -fno-builtin)
softdpu_install_archive(softdpu_dpa_image)

get_property(packages GLOBAL PROPERTY SOFTDPU_PACKAGES)
list(FILTER packages INCLUDE REGEX ^doca-)
list(REMOVE_ITEM packages doca-verbs)  # Linking it hides the machine's real RDMA devices.
list(JOIN packages " " packages)
softdpu_pkg_config(doca "" "${packages}")
