target_sources(bench PRIVATE link/congestion.cpp)
target_include_directories(bench PRIVATE .)
target_link_libraries(bench PRIVATE incast_app)
