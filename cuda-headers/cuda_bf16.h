#error "CUDA on the CPU does not support bfloat16 numbers"
