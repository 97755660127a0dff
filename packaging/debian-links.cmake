# Runs on the Debian package's files before they are packed.
set(usr ${CPACK_TEMPORARY_DIRECTORY}/usr)
set(tree ${usr}/lib/softdpu)

file(RENAME ${tree}/share ${usr}/share)
file(MAKE_DIRECTORY ${tree}/share ${usr}/bin ${usr}/lib/cmake)
file(RENAME ${usr}/share/softdpu ${tree}/share/softdpu)
file(RENAME ${usr}/share/doc/softdpu/LICENSE ${usr}/share/doc/softdpu/copyright)
file(CREATE_LINK copyright ${usr}/share/doc/softdpu/LICENSE SYMBOLIC)
execute_process(COMMAND gzip -9n ${usr}/share/man/man1/softdpu.1 COMMAND_ERROR_IS_FATAL ANY)

foreach(program IN ITEMS softdpu softdpu-nvme softdpu-virtiofs)
    file(CREATE_LINK ../lib/softdpu/bin/${program} ${usr}/bin/${program} SYMBOLIC)
endforeach()
file(CREATE_LINK ../softdpu/lib/cmake/SoftDPU ${usr}/lib/cmake/SoftDPU SYMBOLIC)
