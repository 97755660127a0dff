if(TARGET doca_telemetry_exporter)
    softdpu_suite(telemetry NEEDS doca_telemetry_exporter nlohmann_json::nlohmann_json PkgConfig::httplib)
endif()
