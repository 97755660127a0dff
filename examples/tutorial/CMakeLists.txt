# Builds both programs, with SoftDPU or with NVIDIA's SDK. It needs example.c and example.h beside it.
cmake_minimum_required(VERSION 3.22)
project(words C)
add_compile_definitions(DOCA_ALLOW_EXPERIMENTAL_API)

find_package(SoftDPU QUIET)
find_package(PkgConfig REQUIRED)
pkg_check_modules(doca REQUIRED IMPORTED_TARGET doca-common doca-comch doca-dpa libflexio)

add_executable(server server.c example.c)
add_executable(client client.c example.c)
target_link_libraries(server count_app PkgConfig::doca)
target_link_libraries(client PkgConfig::doca)

if(SoftDPU_FOUND)
    softdpu_target(server SIDE dpu)
    softdpu_target(client SIDE host)
    softdpu_add_dpa_app(count_app SOURCES kernel.c)
else()
    find_program(DPACC dpacc HINTS /opt/mellanox/doca/tools REQUIRED)
    add_custom_command(OUTPUT count_app.a DEPENDS kernel.c VERBATIM
        COMMAND ${DPACC} ${CMAKE_CURRENT_SOURCE_DIR}/kernel.c -o count_app.a -hostcc=gcc
                -mcpu=nv-dpa-bf3 --app-name=count_app -I${doca_doca-dpa_INCLUDEDIR}
                --devicecc-options=-DDOCA_ALLOW_EXPERIMENTAL_API
                "-device-libs=-L${doca_doca-dpa_LIBDIR} -ldoca_dpa_dev")
    add_library(count_app INTERFACE count_app.a)
    target_link_libraries(count_app INTERFACE ${CMAKE_CURRENT_BINARY_DIR}/count_app.a)
endif()
