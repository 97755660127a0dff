# A tree for each row of the table of releases. It is the prefix that pkg-config gives under --api:
# links to the installed tree, but for the files that name a version.

set(SOFTDPU_TREES share/softdpu/releases)
set(SOFTDPU_DEFAULT_RELEASE 3.0)

# SOFTDPU_RELEASES is then 2.9;2.10;..., and SOFTDPU_VERSIONS is 2.9.2005;2.10.0087;...
set(table ${PROJECT_SOURCE_DIR}/include/softdpu/release_table.h)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS
             ${table} ${PROJECT_SOURCE_DIR}/include/doca_version.h)
file(STRINGS ${table} rows REGEX "^#define SOFTDPU_RELEASE_[0-9]")
list(TRANSFORM rows REPLACE ".*\"(.*)\".*" "\\1" OUTPUT_VARIABLE SOFTDPU_VERSIONS)
list(TRANSFORM SOFTDPU_VERSIONS REPLACE "[.][0-9]+$" "" OUTPUT_VARIABLE SOFTDPU_RELEASES)
list(FIND SOFTDPU_RELEASES ${SOFTDPU_DEFAULT_RELEASE} row)
list(GET SOFTDPU_VERSIONS ${row} DOCA_VERSION)

# Tells a tool that has softdpu/release.cpp which releases there are.
function(softdpu_name_releases target)
    list(JOIN SOFTDPU_RELEASES " " releases)
    target_compile_definitions(${target} PRIVATE SOFTDPU_RELEASES="${releases}"
        SOFTDPU_DEFAULT_RELEASE="${SOFTDPU_DEFAULT_RELEASE}" SOFTDPU_TREES="${SOFTDPU_TREES}")
endfunction()

function(softdpu_version_files tree version)
    foreach(file IN ITEMS VERSION applications/VERSION)
        file(CONFIGURE OUTPUT ${tree}/${file} CONTENT "${version}\n")
    endforeach()
endfunction()

# Links each further argument, a name in `folder` of the installed tree, into that folder of `tree`.
function(softdpu_link_into tree folder)
    file(MAKE_DIRECTORY ${tree}/${folder})
    foreach(name IN LISTS ARGN)
        file(RELATIVE_PATH target ${tree}/${folder} ${SDK}/${folder}/${name})
        file(CREATE_LINK ${target} ${tree}/${folder}/${name} SYMBOLIC)
    endforeach()
endfunction()

function(softdpu_release_headers tree release version)
    set(source ${PROJECT_SOURCE_DIR}/include)
    file(GLOB headers CONFIGURE_DEPENDS RELATIVE ${source} ${source}/*)
    list(REMOVE_ITEM headers doca_version.h)
    softdpu_link_into(${tree} include ${headers})

    string(REGEX MATCH "([0-9]+)[.]([0-9]+)[.]0*([0-9]+)" numbers ${version})
    math(EXPR api "${CMAKE_MATCH_1} * 100 + ${CMAKE_MATCH_2}")
    set(names "SOFTDPU_API ==" _MAJOR _MINOR _PATCH _STRING)
    set(values ${api} ${CMAKE_MATCH_1} ${CMAKE_MATCH_2} ${CMAKE_MATCH_3} \"${version}\")
    file(READ ${source}/doca_version.h text)
    foreach(name value IN ZIP_LISTS names values)
        string(REGEX REPLACE "${name} [^\n]*" "${name} ${value}" text "${text}")
    endforeach()
    file(WRITE ${tree}/include/doca_version.h "${text}")

    if(NOT release STREQUAL SOFTDPU_DEFAULT_RELEASE)
        file(WRITE ${tree}/include/softdpu_api.h
             "/* A marker: see softdpu/release.h. */\n#define SOFTDPU_API ${api}\n")
        # Saved output of `softdpu env` may have this folder on CPATH.
        install(FILES ${tree}/include/softdpu_api.h DESTINATION include/softdpu/${release})
    endif()
endfunction()

function(softdpu_release_libraries tree release)
    set(folder ${SDK}/${SOFTDPU_LIBDIR})
    # What configuring has put there, and what building will.
    file(GLOB files RELATIVE ${folder} ${folder}/lib*)
    get_property(archives GLOBAL PROPERTY SOFTDPU_INSTALLED_ARCHIVES)
    list(APPEND files ${archives})
    get_property(libraries GLOBAL PROPERTY SOFTDPU_INSTALLED_LIBRARIES)
    foreach(library IN LISTS libraries)
        list(APPEND files lib${library}.so)
        get_target_property(soversion ${library} SOVERSION)
        if(soversion)
            list(APPEND files lib${library}.so.${soversion})
        endif()
    endforeach()
    list(REMOVE_DUPLICATES files)
    softdpu_link_into(${tree} ${SOFTDPU_LIBDIR} ${files})

    # The release's own packages come second, and so replace the default's.
    file(GLOB common ${folder}/pkgconfig/*.pc)
    file(GLOB own ${folder}/pkgconfig/softdpu-${release}/*.pc)
    foreach(package IN LISTS common own)
        file(READ ${package} text)
        string(REGEX REPLACE "{pcfiledir}/[^\n]*" "{pcfiledir}/../../.." text "${text}")
        cmake_path(GET package FILENAME name)
        file(WRITE ${tree}/${SOFTDPU_LIBDIR}/pkgconfig/${name} "${text}")
    endforeach()

    file(CREATE_LINK ${SOFTDPU_LIBDIR} ${tree}/lib64 SYMBOLIC)
    file(CREATE_LINK ${SOFTDPU_TRIPLET}/pkgconfig ${tree}/lib/pkgconfig SYMBOLIC)
    foreach(triplet IN LISTS other_triplets)
        file(CREATE_LINK ${SOFTDPU_TRIPLET} ${tree}/lib/${triplet} SYMBOLIC)
    endforeach()
    softdpu_link_into(${tree} lib cmake)
endfunction()

function(softdpu_release_trees)
    file(REMOVE_RECURSE ${SDK}/${SOFTDPU_TREES})
    set(folders bin libexec tools)
    if(EXISTS ${SDK}/cuda)
        list(APPEND folders cuda)
    endif()
    foreach(release version IN ZIP_LISTS SOFTDPU_RELEASES SOFTDPU_VERSIONS)
        set(tree ${SDK}/${SOFTDPU_TREES}/${release})
        softdpu_version_files(${tree} ${version})
        softdpu_release_headers(${tree} ${release} ${version})
        softdpu_release_libraries(${tree} ${release})
        softdpu_link_into(${tree} . ${folders})
    endforeach()
    install(DIRECTORY ${SDK}/${SOFTDPU_TREES} DESTINATION share/softdpu)
endfunction()

# Once every library and package is known.
cmake_language(DEFER CALL softdpu_release_trees)
