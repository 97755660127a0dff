configure_file(dpacc/dpa-app-attributes2blob ${SDK}/tools/dpa-app-attributes2blob COPYONLY)
install(PROGRAMS dpacc/dpa-app-attributes2blob DESTINATION tools)
