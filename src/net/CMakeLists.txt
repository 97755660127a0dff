pkg_check_modules(pcap REQUIRED IMPORTED_TARGET GLOBAL libpcap)

sources_in(sources .)
softdpu_library(softdpu_net PACKAGE softdpu-net SOURCES ${sources} NEEDS doca_common SHARES_INTERNALS)
target_link_libraries(softdpu_net PRIVATE PkgConfig::pcap)
