/* CUDA's vectors of one to four numbers, dim3, and the words that qualify declarations. */
#ifndef SOFTDPU_CUDA_VECTOR_TYPES_H
#define SOFTDPU_CUDA_VECTOR_TYPES_H

#ifdef __SOFTDPU_CUDA__
/* nvcc itself rewrites these, and __global__ and __shared__. */
#define __device__ __device__
#define __constant__ __constant__
#define __launch_bounds__(...) __launch_bounds__(__VA_ARGS__)
#else
#define __device__
#define __global__
#define __constant__
#endif

#define __host__
#define __managed__
#define __grid_constant__
#define __maxnreg__(registers)
#define __forceinline__ __inline__
#define __align__(bytes) __attribute__((aligned(bytes)))
#define __builtin_align__(bytes) __align__(bytes)
#define CUDART_CB

/* For int: int1 to int4, and make_int1 to make_int4. */
#define SOFTDPU_CUDA_VECTORS(name, T)                                      \
    typedef struct name##1 {                                               \
        T x;                                                               \
    }                                                                      \
    name##1;                                                               \
    typedef struct __align__(2 * sizeof(T)) name##2 {                      \
        T x, y;                                                            \
    }                                                                      \
    name##2;                                                               \
    typedef struct name##3 {                                               \
        T x, y, z;                                                         \
    }                                                                      \
    name##3;                                                               \
    typedef struct __align__(sizeof(T) < 4 ? 4 * sizeof(T) : 16) name##4 { \
        T x, y, z, w;                                                      \
    }                                                                      \
    name##4;                                                               \
    static __inline__ name##1 make_##name##1(T x) {                        \
        const name##1 made = {x};                                          \
        return made;                                                       \
    }                                                                      \
    static __inline__ name##2 make_##name##2(T x, T y) {                   \
        const name##2 made = {x, y};                                       \
        return made;                                                       \
    }                                                                      \
    static __inline__ name##3 make_##name##3(T x, T y, T z) {              \
        const name##3 made = {x, y, z};                                    \
        return made;                                                       \
    }                                                                      \
    static __inline__ name##4 make_##name##4(T x, T y, T z, T w) {         \
        const name##4 made = {x, y, z, w};                                 \
        return made;                                                       \
    }

SOFTDPU_CUDA_VECTORS(char, signed char)
SOFTDPU_CUDA_VECTORS(uchar, unsigned char)
SOFTDPU_CUDA_VECTORS(short, short)
SOFTDPU_CUDA_VECTORS(ushort, unsigned short)
SOFTDPU_CUDA_VECTORS(int, int)
SOFTDPU_CUDA_VECTORS(uint, unsigned)
SOFTDPU_CUDA_VECTORS(long, long)
SOFTDPU_CUDA_VECTORS(ulong, unsigned long)
SOFTDPU_CUDA_VECTORS(longlong, long long)
SOFTDPU_CUDA_VECTORS(ulonglong, unsigned long long)
SOFTDPU_CUDA_VECTORS(float, float)
SOFTDPU_CUDA_VECTORS(double, double)

typedef struct dim3 {
    unsigned x, y, z;
#ifdef __cplusplus
    constexpr dim3(unsigned width = 1, unsigned height = 1, unsigned depth = 1)
        : x(width), y(height), z(depth) {}
    constexpr dim3(uint3 size) : x(size.x), y(size.y), z(size.z) {}
    constexpr operator uint3() const {
        return uint3{x, y, z};
    }
#endif
} dim3;

#endif
