softdpu_cuda_sources(bench gpu/kernels.cu OPTIONS -O2)
