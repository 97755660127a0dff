softdpu_tool(softdpu-api libexec PkgConfig::libdw nlohmann_json::nlohmann_json)
get_property(libraries GLOBAL PROPERTY SOFTDPU_LIBRARIES)
add_dependencies(softdpu-api ${libraries})
