if(TARGET softdpu_verbs)
    add_executable(bench_idle_pairs verbs/idle_pairs.c)
    target_link_libraries(bench_idle_pairs PRIVATE ibverbs)
    target_sources(bench PRIVATE verbs/rows.cpp)
    set_source_files_properties(verbs/rows.cpp PROPERTIES
        COMPILE_DEFINITIONS IDLE_PAIRS="${CMAKE_CURRENT_BINARY_DIR}/bench_idle_pairs")
    add_dependencies(bench bench_idle_pairs softdpu_verbs)
endif()
