add_executable(softdpu-flow flow/main.cpp)
target_link_libraries(softdpu-flow PRIVATE softdpu_internal softdpu_net CLI11::CLI11)
target_compile_options(softdpu-flow PRIVATE -O0)
softdpu_install_program(softdpu-flow libexec)
