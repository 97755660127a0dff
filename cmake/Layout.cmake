# The installed tree, which is relocatable and shaped like NVIDIA's. The build directory holds a
# working copy of it in sdk/, so that tests and demos use what users will.

set(SOFTDPU_TRIPLET ${CMAKE_LIBRARY_ARCHITECTURE})
if(NOT SOFTDPU_TRIPLET)
    set(SOFTDPU_TRIPLET ${CMAKE_SYSTEM_PROCESSOR}-linux-gnu)
endif()
set(SOFTDPU_LIBDIR lib/${SOFTDPU_TRIPLET})
set(SDK ${PROJECT_BINARY_DIR}/sdk)

file(MAKE_DIRECTORY ${SDK}/${SOFTDPU_LIBDIR}/pkgconfig)
file(CREATE_LINK ${PROJECT_SOURCE_DIR}/include ${SDK}/include SYMBOLIC)
file(CREATE_LINK ${SOFTDPU_LIBDIR} ${SDK}/lib64 SYMBOLIC)
file(CREATE_LINK ${SOFTDPU_TRIPLET}/pkgconfig ${SDK}/lib/pkgconfig SYMBOLIC)

include(${CMAKE_CURRENT_LIST_DIR}/Releases.cmake)
softdpu_version_files(${SDK} ${DOCA_VERSION})

# Builds for the DPU name its triplet, and builds for the host theirs, whatever this machine is.
set(other_triplets aarch64-linux-gnu x86_64-linux-gnu)
list(REMOVE_ITEM other_triplets ${SOFTDPU_TRIPLET})
foreach(triplet IN LISTS other_triplets)
    file(CREATE_LINK ${SOFTDPU_TRIPLET} ${SDK}/lib/${triplet} SYMBOLIC)
    install(FILES ${SDK}/lib/${triplet} DESTINATION lib)
endforeach()

install(DIRECTORY include/ DESTINATION include)
install(DIRECTORY ${SDK}/applications DESTINATION .)
install(DIRECTORY ${SDK}/${SOFTDPU_LIBDIR}/pkgconfig DESTINATION ${SOFTDPU_LIBDIR})
install(FILES ${SDK}/lib64 ${SDK}/VERSION DESTINATION .)
install(FILES ${SDK}/lib/pkgconfig DESTINATION lib)

# Plain char is unsigned on Arm. Builds for that side get the flag in two ways, since some use no
# pkg-config, and others name their compiler by its path: from the package softdpu-side, which
# doca-common requires, and from wrappers at the front of PATH.
function(softdpu_side_package folder flags)
    file(CONFIGURE OUTPUT ${SDK}/${SOFTDPU_LIBDIR}/${folder}/softdpu-side.pc CONTENT
        "Name: softdpu-side\nDescription: Flags for one side of the card\nVersion: 1\nCflags:${flags}\n")
endfunction()
softdpu_side_package(pkgconfig "")
softdpu_side_package(pkgconfig/softdpu-dpu " -funsigned-char")
foreach(compiler IN ITEMS gcc/cc gcc/c++ gcc/gcc gcc/g++ clang/clang clang/clang++)
    configure_file(tools/softdpu/dpu-compiler ${SDK}/libexec/softdpu-dpu-${compiler} COPYONLY)
endforeach()
install(DIRECTORY ${SDK}/libexec/softdpu-dpu-gcc ${SDK}/libexec/softdpu-dpu-clang
        DESTINATION libexec USE_SOURCE_PERMISSIONS)

# Any further argument is added to the compiler flags.
function(softdpu_pkg_config name libs requires)
    set(more_flags "${ARGN}")
    set(template ${PROJECT_SOURCE_DIR}/cmake/package.pc.in)
    set(folder ${SDK}/${SOFTDPU_LIBDIR}/pkgconfig)
    set(version ${DOCA_VERSION})
    set(to_prefix ../../..)
    configure_file(${template} ${folder}/${name}.pc @ONLY)
    foreach(release version IN ZIP_LISTS SOFTDPU_RELEASES SOFTDPU_VERSIONS)
        set(to_prefix ../../../../${SOFTDPU_TREES}/${release})
        configure_file(${template} ${folder}/softdpu-${release}/${name}.pc @ONLY)
    endforeach()
endfunction()

# Puts a shared library in the tree. It exports what the version script `exports` allows.
function(softdpu_install_library target exports)
    cmake_path(ABSOLUTE_PATH exports BASE_DIRECTORY ${PROJECT_SOURCE_DIR})
    # nodelete: threads and exit handlers run our code until the process ends.
    target_link_options(${target} PRIVATE LINKER:--version-script=${exports},-z,nodelete)
    set_target_properties(${target} PROPERTIES
        LINK_DEPENDS ${exports} LIBRARY_OUTPUT_DIRECTORY ${SDK}/${SOFTDPU_LIBDIR}
        BUILD_WITH_INSTALL_RPATH ON INSTALL_RPATH $ORIGIN)
    install(TARGETS ${target} LIBRARY DESTINATION ${SOFTDPU_LIBDIR})
    set_property(GLOBAL APPEND PROPERTY SOFTDPU_INSTALLED_LIBRARIES ${target})
endfunction()

# Puts a static library in the tree, for users' programs to link.
function(softdpu_install_archive target)
    set_target_properties(${target} PROPERTIES
        UNITY_BUILD OFF ARCHIVE_OUTPUT_DIRECTORY ${SDK}/${SOFTDPU_LIBDIR})
    install(TARGETS ${target} ARCHIVE DESTINATION ${SOFTDPU_LIBDIR})
    set_property(GLOBAL APPEND PROPERTY SOFTDPU_INSTALLED_ARCHIVES lib${target}.a)
endfunction()

# softdpu_library(doca_dma PACKAGE doca-dma SOURCES ... [NEEDS doca_common ...] [SHARES_INTERNALS])
function(softdpu_library target)
    cmake_parse_arguments(PARSE_ARGV 1 ARG SHARES_INTERNALS PACKAGE "SOURCES;NEEDS")
    add_library(${target} SHARED ${ARG_SOURCES})
    add_library(SoftDPU::${target} ALIAS ${target})
    target_link_libraries(${target} PUBLIC ${ARG_NEEDS} PRIVATE softdpu_internal)
    target_include_directories(${target} PUBLIC ${PROJECT_SOURCE_DIR}/include)
    target_link_options(${target} PRIVATE LINKER:-Bsymbolic-functions,--as-needed)
    set_target_properties(${target} PROPERTIES SOVERSION 3)
    if(ARG_SHARES_INTERNALS)
        softdpu_install_library(${target} cmake/exports-shared.map)
    else()
        softdpu_install_library(${target} cmake/exports.map)
    endif()

    set(requires doca-common)
    if(target STREQUAL doca_common)
        set(requires softdpu-side)
    endif()
    softdpu_pkg_config(${ARG_PACKAGE} "-L\${libdir} -l${target}" "${requires}")
    set_property(GLOBAL APPEND PROPERTY SOFTDPU_PACKAGES ${ARG_PACKAGE})
    set_property(GLOBAL APPEND PROPERTY SOFTDPU_LIBRARIES ${target})
endfunction()

# Puts an executable in `folder` of the tree.
function(softdpu_install_program target folder)
    set_target_properties(${target} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${SDK}/${folder}
        BUILD_WITH_INSTALL_RPATH ON INSTALL_RPATH $ORIGIN/../${SOFTDPU_LIBDIR})
    install(TARGETS ${target} RUNTIME DESTINATION ${folder})
endfunction()

# Adds each folder under `parent` that has a CMakeLists.txt.
function(add_subdirectories parent)
    file(GLOB lists CONFIGURE_DEPENDS ${parent}/*/CMakeLists.txt)
    foreach(list IN LISTS lists)
        cmake_path(GET list PARENT_PATH folder)
        add_subdirectory(${folder})
    endforeach()
endfunction()
