softdpu_tool(softdpu-api libexec PkgConfig::libdw nlohmann_json::nlohmann_json)
add_dependencies(softdpu-api api_table)
