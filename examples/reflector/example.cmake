if(NOT HAS_VERBS)
    return()
endif()

softdpu_dpa_app(reflector_app FLEXIO SOURCES reflector/kernels.c)
add_executable(reflector reflector/main.c)
target_link_libraries(reflector PRIVATE reflector_app ibverbs mlx5)

# Our sanitized libraries cannot be preloaded into `softdpu pair` and its children.
if(BUILD_TESTING AND NOT SOFTDPU_SANITIZE)
    foreach(schedule IN ITEMS eager late random)
        add_test(NAME example/reflector/${schedule} COMMAND SoftDPU::softdpu pair --check strict
                 --schedule ${schedule} --ready reflecting --stop-dpu
                 --side dpu --verbs --side host --verbs --
                 ${LAUNCHER} $<TARGET_FILE:reflector> serve ::: ${LAUNCHER} $<TARGET_FILE:reflector>
                 probe 02:5d:00:00:00:0b 3000)
    endforeach()
endif()
