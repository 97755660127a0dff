#error "CUDA on the CPU does not support tensor cores"
