# The tarball is the tree. The Debian package keeps it whole too, and links to it from /usr.
if(CPACK_GENERATOR STREQUAL DEB)
    set(CPACK_PACKAGING_INSTALL_PREFIX /usr/lib/softdpu)
    set(CPACK_PRE_BUILD_SCRIPTS ${CMAKE_CURRENT_LIST_DIR}/debian-links.cmake)
endif()
