# What an installed tree has besides the SDK, and CPack's Debian package and tarball.
include(CMakePackageConfigHelpers)

set(package_folder lib/cmake/SoftDPU)
get_property(SOFTDPU_LIBRARY_NAMES GLOBAL PROPERTY SOFTDPU_LIBRARIES)
list(FILTER SOFTDPU_LIBRARY_NAMES EXCLUDE REGEX ^softdpu_)
configure_file(packaging/SoftDPUConfig.cmake.in ${SDK}/${package_folder}/SoftDPUConfig.cmake @ONLY)
write_basic_package_version_file(${SDK}/${package_folder}/SoftDPUConfigVersion.cmake
                                 COMPATIBILITY AnyNewerVersion)
configure_file(packaging/SoftDPUFunctions.cmake ${SDK}/${package_folder} COPYONLY)
install(DIRECTORY ${SDK}/lib/cmake DESTINATION lib)

install(FILES packaging/softdpu.1 DESTINATION share/man/man1)
install(FILES packaging/softdpu.bash DESTINATION share/bash-completion/completions RENAME softdpu)
install(FILES CONTRIBUTING.md LICENSE README.md DESTINATION share/doc/softdpu)
install(DIRECTORY docs DESTINATION share/doc/softdpu)
install(DIRECTORY examples DESTINATION share/softdpu)
install(FILES packaging/valgrind.supp DESTINATION share/softdpu)
configure_file(packaging/valgrind.supp ${SDK}/share/softdpu/valgrind.supp COPYONLY)
file(CREATE_LINK ${PROJECT_SOURCE_DIR}/examples ${SDK}/share/softdpu/examples SYMBOLIC)

set(CPACK_GENERATOR DEB TGZ)
set(CPACK_PACKAGE_NAME softdpu)
set(CPACK_PACKAGE_CONTACT "The SoftDPU project")
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "build and run DOCA programs without the card")
set(CPACK_PACKAGE_FILE_NAME softdpu-${PROJECT_VERSION}-${CMAKE_SYSTEM_PROCESSOR})
set(CPACK_PROJECT_CONFIG_FILE ${PROJECT_SOURCE_DIR}/packaging/per-generator.cmake)
set(CPACK_STRIP_FILES ON)

set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION devel)
set(CPACK_DEBIAN_PACKAGE_DESCRIPTION
    "SoftDPU is source-compatible with NVIDIA's DOCA SDK. Programs build against
it unedited and run as an ordinary user, and their mistakes are explained.")
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
# dpacc and nvcc run the compilers, and builds find the libraries through pkg-config.
set(CPACK_DEBIAN_PACKAGE_DEPENDS "binutils, g++, gcc, pkg-config")
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS "clang, cmake, meson, ninja-build")
set(CPACK_DEBIAN_PACKAGE_SUGGESTS
    "busybox-static, ibverbs-providers, kmod, libdpdk-dev, libucx-dev, qemu-system-x86")
include(CPack)
