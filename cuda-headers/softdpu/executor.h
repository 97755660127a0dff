// What compiled kernels call in the runtime. A block is a thread. Its CUDA threads run in a plain
// loop, and one that must wait keeps the loop's stack as a fiber.
#ifndef SOFTDPU_CUDA_EXECUTOR_H
#define SOFTDPU_CUDA_EXECUTOR_H

#include <stdint.h>

#include <type_traits>

#include "../cuda_runtime_api.h"

#define SOFTDPU_CUDA_LOCAL __attribute__((tls_model("initial-exec")))

/// For a function whose return address is the kernel's own line.
#define SOFTDPU_CUDA_CALLED __attribute__((noinline)) inline
#define SOFTDPU_CUDA_SITE reinterpret_cast<uintptr_t>(__builtin_return_address(0))

namespace softdpu {
namespace cuda {

extern __thread uint3 threadIdx SOFTDPU_CUDA_LOCAL;
extern __thread uint3 blockIdx SOFTDPU_CUDA_LOCAL;
extern __thread dim3 blockDim SOFTDPU_CUDA_LOCAL;
extern __thread dim3 gridDim SOFTDPU_CUDA_LOCAL;

struct Turn {
    unsigned
        row_end;    ///< The loop stops before this threadIdx.x. It is 0 once a thread has waited.
    int patience;   ///< Laps that a thread may make before it gives way.
    bool returned;  ///< A thread of the block has left by a return statement.
};

extern __thread Turn turn SOFTDPU_CUDA_LOCAL;

inline unsigned thread_rank() {
    return (threadIdx.z * blockDim.y + threadIdx.y) * blockDim.x + threadIdx.x;
}

inline unsigned lane() {
    return thread_rank() % 32;
}

// ---- Launching ----

/// A kernel's body with its arguments.
struct Closure {
    virtual ~Closure() = default;
    virtual void run() const = 0;
};

/// nvcc makes a call of a kernel do this, and then `launch`. The closure runs a row of threads.
void prepare_rows(const char* name, Closure* closure, size_t parameter_bytes,
                  unsigned launch_bound);
#ifdef CUDA_API_PER_THREAD_DEFAULT_STREAM
void launch(dim3 grid, dim3 block, size_t shared_bytes = 0,
            cudaStream_t stream = nullptr) __asm__("cudaLaunchPrepared_ptsz");
#else
void launch(dim3 grid, dim3 block, size_t shared_bytes = 0, cudaStream_t stream = nullptr);
#endif
void note_pointer_argument(uintptr_t address);

// nvcc calls this for each parameter of a kernel that is spelled as a pointer.
template <class Pointee>
void note_argument(Pointee* pointer) {
    note_pointer_argument(reinterpret_cast<uintptr_t>(pointer));
}
template <class Other>
void note_argument(Other) {}

/// Follows a call whose line a finding may need, so that it is not a tail call.
__attribute__((always_inline)) inline void keep_line() {
    __asm__ __volatile__("");
}

/// Takes the arguments of __launch_bounds__.
constexpr unsigned threads_of_bounds(long threads = 0, long = 0, long = 0) {
    return static_cast<unsigned>(threads);
}

/// Copies of the built-in variables, which nvcc has a kernel's own body read.
struct Place {
    uint3 thread, block;
    dim3 block_size, grid_size;
};

/// Hides that an address is thread-local, since some processors are slow to use the segment.
template <class T>
T* plainly(T* address) {
    __asm__("" : "+r"(address));
    return address;
}

/// nvcc puts this in a kernel's return statements. Such a thread has not gone past a barrier.
inline void leave() {
    turn.returned = true;
}

template <class Body>
void prepare_kernel(const char* name, unsigned launch_bound, const Body& body) {
    struct Kernel : Closure {
        explicit Kernel(const Body& given) : body(given) {}
        void run() const override {
            // No store of the kernel's can change these, so they stay in registers.
            const Body arguments(body);
            Place place{threadIdx, blockIdx, blockDim, gridDim};
            unsigned* const x = plainly(&threadIdx.x);
            const unsigned* const end = plainly(&turn.row_end);
            do {
                *x = place.thread.x;
                Body{arguments}(place);  // Each thread may change its parameters.
            } while (++place.thread.x < *end);
        }
        Body body;
    };
    prepare_rows(name, new Kernel(body), sizeof body, launch_bound);
}

/// Calls a kernel with the arguments that an array points to.
typedef void (*Unpack)(const void* kernel, void** arguments);
void list_kernel(const void* kernel, Unpack unpack);

template <class... Parameters>
struct Unpacker {
    template <size_t... index>
    static void call(std::true_type, const void* kernel, void** arguments) {
        ((void (*)(Parameters...))kernel)(*static_cast<Parameters*>(arguments[index])...);
    }
    template <size_t... index>
    static void call(std::false_type, const void* kernel, void** arguments) {
        call<index..., sizeof...(index)>(
            std::integral_constant<bool, sizeof...(index) + 1 == sizeof...(Parameters)>(), kernel,
            arguments);
    }
    static void unpack(const void* kernel, void** arguments) {
        call<>(std::integral_constant<bool, sizeof...(Parameters) == 0>(), kernel, arguments);
    }
};

/// nvcc puts this in place of a cast of a kernel to void*, so that cudaLaunchKernel knows its type.
struct KernelAddress {
    template <class... Parameters>
    void* operator->*(void (*kernel)(Parameters...)) const {
        list_kernel((const void*)kernel, Unpacker<Parameters...>::unpack);
        return (void*)kernel;
    }
    void* operator->*(const volatile void* namesake) const { return const_cast<void*>(namesake); }
    void* operator->*(uintptr_t namesake) const { return reinterpret_cast<void*>(namesake); }
};

cudaError_t suggest_launch(int* blocks, int* threads, const void* kernel, size_t shared_bytes,
                           int most_threads);

// ---- Variables ----

// nvcc puts these after declarations: of __shared__ in a function, and of __shared__ and
// __constant__ outside one.
void declare_shared(const volatile void* variable, size_t bytes);
void declare_shared_global(size_t bytes);
void declare_constant(size_t bytes, size_t& of_source);
static size_t constant_bytes __attribute__((unused));

/// Checks that `count` bytes at `offset` are in the variable, and gives their address.
cudaError_t find_symbol(void** address, const volatile void* symbol, size_t bytes, size_t offset,
                        size_t count);

void* dynamic_shared();

struct DynamicShared {
    template <class T>
    operator T&() const {
        return *static_cast<T*>(dynamic_shared());
    }
};

// ---- Waiting ----

struct Tally {
    unsigned arrived, true_ones;
};

/// `line` tells barriers apart, since a compiler may copy or merge calls. 0 is not known.
Tally meet_block(bool predicate, int line, uintptr_t site);

struct Exchange {
    uint64_t value;  ///< The source lane's, or the caller's own if that lane takes no part.
    unsigned lanes;
    unsigned true_lanes;
};

Exchange meet_warp(unsigned mask, uint64_t value, unsigned source_lane, uintptr_t site);
/// The lanes of the warp that come to `line` in the same round of turns.
unsigned converge(int line);

// These let other threads run. The block sleeps once all of them only wait, or only spin.
void idle();
void spin();
void worked();
void look_at(const volatile void* address, size_t size);
/// The thread has stored to a device's register, which may be a doorbell of the card's.
void stored_to_device();
/// The same for a thread that may be computing, so the block stays awake.
void give_way();

/// nvcc puts this in the loops of a source that has a volatile, since any of them may wait on it.
inline void lap() {
    if (__builtin_expect(--turn.patience < 0, 0)) give_way();
}

/// Whether a thread of this launch has returned straight after a look, as at an exit flag.
bool deserted();

template <class T>
volatile T* polled(T* address) {
    look_at(address, sizeof(T));
    return address;
}

/// Warns of the caller, and gives it 64 bytes to read instead.
const void* zeroes_for_null_load();
[[noreturn]] void trap(uintptr_t site);
/// Stands for the C library's __assert_fail in device code.
[[noreturn]] void fail_assertion(const char* text, const char* file, unsigned line,
                                 const char* function);
uint64_t global_timer();

}  // namespace cuda
}  // namespace softdpu

#endif
