#include "support/shell.hpp"
#include "support/test.hpp"

#ifndef __SANITIZE_THREAD__
#ifndef __SANITIZE_ADDRESS__

namespace softdpu::test {
namespace {

class Nvcc : public InScratch {
protected:
    static Captured compile(const std::string& source) {
        return run({"nvcc", "-c", write_file("a b.cu", source)});
    }
};

TEST_F(Nvcc, AnErrorAfterALaunchOverSeveralLinesHasItsOwnLine) {
    EXPECT_THAT(compile("__global__ void k(int) {}\n#define GO(x) k<<<1, 1>>>(x)\nconst char* text "
                        "= R\"(<<< \")\";\nvoid f() { GO(1); k<<<1,\n1\n>>>(\n2);\nwrong; }\n")
                    .output,
                testing::ContainsRegex("a b.cu:8:[0-9]+: error"));
}

TEST_F(Nvcc, AnErrorAfterAssemblyOverSeveralLinesHasItsOwnLine) {
    EXPECT_THAT(compile("__device__ void f(long* x) { asm(R\"(mov.u64 %0,\n%globaltimer;)\" : "
                        "\"=l\"(*x));\nwrong; }\n")
                    .output,
                testing::ContainsRegex("a b.cu:3:[0-9]+: error"));
}

TEST_F(Nvcc, WhatIsNotSupportedIsNamed) {
    EXPECT_THAT(
        compile("\n__global__ void k() { k<<<1, 1>>>(); }").output,
        HasSubstr(
            "a b.cu:2: error: CUDA on the CPU does not support launches from inside a kernel"));
    EXPECT_THAT(compile("cudaTextureObject_t t;").output, HasSubstr("textures"));
    EXPECT_THAT(compile("#include <mma.h>").output, HasSubstr("tensor cores"));
    EXPECT_THAT(compile("#include <cooperative_groups.h>\n"
                        "__global__ void k() { cooperative_groups::this_grid().sync(); }")
                    .output,
                HasSubstr("larger than a block"));
    EXPECT_THAT(
        run({"cc", "-c", write_file("c.c", "#include <cuda_runtime.h>\ncudaGraph_t graph;")})
            .output,
        HasSubstr("CUDA graphs"));
    EXPECT_THAT(
        compile("__device__ void f(int x) { asm(\"add.s32 %0, %0, 1;\" : \"+r\"(x)); }").output,
        HasSubstr("the inline PTX `add.s32 %0, %0, 1`"));
    for (const std::string statement : {"ld.shared.b32 %0, [%0]", "mov.b32 %1, %0", "mov.b24 %0, 1",
                                        "@p mov.b32 %0, 1", "ld.v2.b32 %0, [%0]"}) {
        EXPECT_THAT(
            compile("__device__ void f(int x) { asm(\"" + statement + ";\" : \"+r\"(x)); }").output,
            HasSubstr(statement));
    }
    EXPECT_EQ(compile("__device__ void f(long* x) { asm volatile(\"mov.u64 %0, %globaltimer;\" : "
                      "\"=l\"(*x)); }")
                  .status,
              0);
}

TEST_F(Nvcc, VariablesOutsideFunctionsAreMeasuredWhenTheProgramStarts) {
    write_file("p.cu", R"(namespace tables { __constant__ int a[8192] = {1 << 2, 2}, b[8192]; }
        extern __constant__ int elsewhere[];
        __device__ __constant__ char last[EXTRA] __attribute__((aligned(8)));
        extern "C" { __shared__ char wide[48 * 1024 + EXTRA]; }
        int main() {})");
    output_of(run({"nvcc", "-DEXTRA=1", "p.cu"}));
    const Captured ran = run({"./a.out"}, {"--check", "strict"});
    EXPECT_EQ(ran.status, 86);
    EXPECT_THAT(ran.output, testing::ContainsRegex(
                                "__constant__ variables take 65537 .*p.cu:3.*49153 bytes.*p.cu:4"));
    output_of(run({"nvcc", "-DEXTRA=0", "p.cu"}));
    EXPECT_SILENT_RUN(run({"./a.out"}, {"--check", "strict"}), "gpu-limit");
}

TEST_F(Nvcc, EveryFormOfSharedDeclarationCompiles) {
    EXPECT_EQ(output_of(compile(R"(template <class T, int N> struct Box { T items[N]; };
        template <class T> __device__ T* room() { static __shared__ Box<T, 2> box, *p; p = &box; return p->items; }
        __launch_bounds__(64, 2) __global__ void k(int which);
        __global__ void k(int which) {
            switch (which) { case 0: __shared__ int a[2][3], b; a[0][0] = b; case 1: break; }
            __shared__ struct { int x; } plain;
            __shared__ __align__(16) volatile char bytes[(1 << 4) > 2 ? 16 : 8];
            __shared__ int (*pointer)[4];
            alignas(8) __shared__ decltype(which) same;
            *room<int>() = plain.x + bytes[0] + same + !pointer;
        })")),
              "");
}

TEST_F(Nvcc, EveryFormOfLoopAndScopeCompiles) {
    EXPECT_EQ(output_of(compile(R"(volatile int flag;
        __device__ constexpr int twice(int n) { for (int i = 0; i < 1; ++i) n *= 2; return n; }
        static_assert(twice(2) == 4, "");
        struct Box { __device__ Box(int n) : a{n}, b{n} { while (flag) continue; } int a, b; };
        __device__ int table[] = {1, 2};
        __global__ void k(int* p) {
            for (int value : table) *p += value;
            while (const int* next = p) p = *next ? p + 1 : nullptr;
            if (flag) for (;;) break; else do --*p; while (*p == 1);
            for (int i = 0; [&] { return i < 2; }(); ++i, ++p) {}
        }
        __global__ void in_lambda(int* p) { *p = [] { return threadIdx.x; }(); }
        __global__ void in_class(int* p) { struct S { int x = blockIdx.x; }; *p = S().x; }
        __global__ void hidden(int* p, int blockDim) { const int gridDim = blockDim; *p = gridDim; })")),
              "");
}

TEST_F(Nvcc, TheArchitectureIsDefinedUnlessThatWouldLoseCode) {
    const std::string gpus = "#if __CUDA_ARCH__ >= 700\nint gpu;\n#endif\n";
    EXPECT_EQ(output_of(compile(gpus + "int* p = &gpu;")), "");
    EXPECT_THAT(
        output_of(
            compile(gpus + "#ifdef __CUDA_ARCH__\n#else\nint host;\n#endif\nint* p = &host;")),
        testing::ContainsRegex("b.cu:1: warning: __CUDA_ARCH__.*b.cu:4 has code for the host"));
    EXPECT_THAT(output_of(compile("#if __CUDA_ARCH__ >= 700\ncudaGraph_t graph;\n#endif\n")),
                HasSubstr("cannot compile the code that it selects"));
}

TEST_F(Nvcc, MesonBuildsAProgramThatRuns) {
    write_file("meson.build",
               "project('p', 'cuda')\nexecutable('p', 'p.cu', dependencies: dependency('cuda', "
               "version: '>=12.1', modules: ['cudart', 'cuda']))\n");
    write_file("p.cu",
               "__global__ void k() { printf(\"thread %d\\n\", threadIdx.x); }\nint main() { "
               "k<<<1, 2>>>(); return cudaDeviceSynchronize(); }\n");
    output_of(run({"meson", "setup", "out"}));
    output_of(run({"ninja", "-C", "out"}));
    EXPECT_EQ(output_of(capture({"out/p"})), "thread 0\nthread 1\n");
}

TEST_F(Nvcc, CMakeBuildsAProgramThatRuns) {
    write_file("CMakeLists.txt", R"(cmake_minimum_required(VERSION 3.20)
        project(p CUDA CXX)
        find_package(CUDAToolkit REQUIRED)
        add_executable(p p.cu)
        target_include_directories(p PRIVATE "a folder")
        target_link_libraries(p CUDA::cudart)
        set_target_properties(p PROPERTIES CUDA_SEPARABLE_COMPILATION ON))");
    std::filesystem::create_directory("a folder");
    write_file("a folder/k.cuh", "__global__ void k() { printf(\"ran\"); }");
    write_file("p.cu", "#include <k.cuh>\nint main() { k<<<1, 1>>>(); return cudaDeviceReset(); }");
    output_of(run({"cmake", "-S", ".", "-B", "out", "-G", "Ninja"}));
    output_of(run({"ninja", "-C", "out"}));
    EXPECT_EQ(output_of(run({"out/p"})), "ran");
}

TEST_F(Nvcc, ACrashHasItsLineAndThreadsMayHaveTheirOwnDefaultStreams) {
    write_file("p.cu", R"(#include <pthread.h>
        __global__ void wait(int* flag) { while (atomicAdd(flag, 0) == 0) continue; }
        __global__ void set(int* flag) {
            atomicExch(flag, 1);
        }
        int flag;
        void* other(void*) { set<<<1, 1>>>(&flag); cudaStreamSynchronize(0); return 0; }
        int main() {
            wait<<<1, 1>>>(&flag);
            pthread_t thread;
            pthread_create(&thread, 0, other, 0);
            pthread_join(thread, 0);
            set<<<1, 1>>>(0);
            return cudaDeviceSynchronize() != cudaErrorIllegalAddress;
        })");
    output_of(run({"nvcc", "-std=c++11", "-O2", "--default-stream", "per-thread", "p.cu"}));
    EXPECT_THAT(output_of(run({"timeout", "60", "./a.out"})),
                testing::ContainsRegex("gpu-fault.*p.cu:4"));
}

TEST_F(Nvcc, NvidiasOwnCompilesTheDeviceHeaders) {
    const std::string real = "/usr/local/cuda/bin/nvcc";
    if (!std::filesystem::exists(real)) GTEST_SKIP() << "skipped: NVIDIA's nvcc is not installed";
    write_file("later.cu", R"(#include <doca_gpunetio_dev_dma.cuh>
        #include <doca_gpunetio_dev_eth_rxq.cuh>
        #include <doca_gpunetio_dev_eth_txq.cuh>
        #include <doca_gpunetio_dev_rdma.cuh>
        #include <doca_gpunetio_dev_sem.cuh>
        int main() {}
        __global__ void echo(doca_gpu_eth_rxq* in, doca_gpu_eth_txq* out, uint64_t* first, uint32_t* count) {
            constexpr auto block = DOCA_GPUNETIO_ETH_EXEC_SCOPE_BLOCK;
            doca_gpu_dev_eth_rxq_recv<block>(in, 1, 0, first, count, nullptr);
            doca_gpu_dev_eth_txq_wait_send<DOCA_GPUNETIO_ETH_RESOURCE_SHARING_MODE_GPU,
                DOCA_GPUNETIO_ETH_SYNC_SCOPE_GPU, DOCA_GPUNETIO_ETH_NIC_HANDLER_AUTO, block>(
                out, 1, doca_gpu_dev_eth_rxq_get_pkt_addr(in, *first), doca_gpu_dev_eth_rxq_get_pkt_mkey(in),
                64, DOCA_GPUNETIO_ETH_SEND_FLAG_NOTIFY, nullptr);
            doca_gpu_dev_eth_txq_poll_completion(out, 1, DOCA_GPUNETIO_ETH_WAIT_FLAG_B, count);
        })");
    EXPECT_THAT(output_of(run({real, "-arch=sm_80", "-DDOCA_ALLOW_EXPERIMENTAL_API", "-rdc=true",
                               "later.cu", "-L" + sdk + "/lib64", "-ldoca_gpunetio_device"},
                              {"--gpu", "cuda", "--api", "3.3"})),
                Not(HasSubstr("nvlink warning")));
    EXPECT_THAT(output_of(run({"ldd", "a.out"})), Not(HasSubstr("softdpu_cudart")));
}

}  // namespace
}  // namespace softdpu::test

#endif
#endif
