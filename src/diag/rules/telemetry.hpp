// The rules about where the Telemetry Exporter's records end up.
#pragma once

#include "diag/rules/rule.hpp"

namespace softdpu::diag {

inline constexpr Rule telemetry_folder{
    .id = "telemetry-folder",
    .severity = Severity::note,
    .cause = "the default folder for telemetry files is missing or read-only, so the lab's is used",
    .hardware = "the files go to /opt/mellanox/doca/services/telemetry/data",
    .fix = "choose a folder with doca_telemetry_exporter_schema_set_buf_data_root"};

inline constexpr Rule telemetry_no_collector{
    .id = "telemetry-no-collector",
    .severity = Severity::note,
    .cause = "nobody receives what the program exports",
    .hardware = "the calls succeed, and the records are dropped",
    .fix = "start the collector, check its address, or enable file writing"};

inline constexpr Rule telemetry_lost{
    .id = "telemetry-lost",
    .severity = Severity::warning,
    .cause = "records that the exporter had taken could not be written or delivered",
    .hardware = "they are dropped",
    .fix = "make room on the disk, or start the collector, and flush before destroying the source"};

inline constexpr std::array telemetry_rules{&telemetry_folder, &telemetry_no_collector,
                                            &telemetry_lost};

}  // namespace softdpu::diag
