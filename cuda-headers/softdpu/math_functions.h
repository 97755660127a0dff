// CUDA's arithmetic. The fast intrinsics are as exact as the C library's functions, and so may
// differ from a GPU's in the last bits.
#ifndef SOFTDPU_CUDA_MATH_FUNCTIONS_H
#define SOFTDPU_CUDA_MATH_FUNCTIONS_H

#include <fenv.h>
#include <math.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#include <limits>
#include <type_traits>

namespace softdpu {
namespace cuda {

template <class To, class From>
To same_bits(From value) {
    static_assert(sizeof(To) == sizeof value, "the sizes differ");
    To result;
    memcpy(static_cast<void*>(&result), &value, sizeof value);
    return result;
}

/// Computes in a rounding mode. The volatiles keep the compiler from doing it anywhere else.
template <class Result, int mode>
struct Rounding {
    template <class T, class Operation>
    static Result apply(T x, T y, T z, Operation operation) {
        const volatile T a = x, b = y, c = z;
        if (mode != FE_TONEAREST) fesetround(mode);
        const volatile Result result = operation(a, b, c);
        if (mode != FE_TONEAREST) fesetround(FE_TONEAREST);
        return result;
    }
};

/// A GPU's conversions saturate.
template <class Integer>
Integer to_integer(double whole) {
    typedef std::numeric_limits<Integer> Limits;
    if (whole != whole) return 0;
    if (whole >= static_cast<double>(Limits::max())) return Limits::max();
    return whole <= static_cast<double>(Limits::min()) ? Limits::min()
                                                       : static_cast<Integer>(whole);
}

}  // namespace cuda
}  // namespace softdpu

// These yield to std::min and std::max, where a program uses both. A NaN loses to a number.
template <class A, class B,
          class Result = typename std::enable_if<
              std::is_arithmetic<A>::value || std::is_enum<A>::value, decltype(A() + B())>::type>
Result min(A first, B second) {
    const Result a = static_cast<Result>(first), b = static_cast<Result>(second);
    return b < a || a != a ? b : a;
}

template <class A, class B,
          class Result = typename std::enable_if<
              std::is_arithmetic<A>::value || std::is_enum<A>::value, decltype(A() + B())>::type>
Result max(A first, B second) {
    const Result a = static_cast<Result>(first), b = static_cast<Result>(second);
    return a < b || a != a ? b : a;
}

// ---- Integers ----

inline unsigned long long __brevll(unsigned long long value) {
    value = (value & 0x5555555555555555) << 1 | (value >> 1 & 0x5555555555555555);
    value = (value & 0x3333333333333333) << 2 | (value >> 2 & 0x3333333333333333);
    return __builtin_bswap64((value & 0x0f0f0f0f0f0f0f0f) << 4 | (value >> 4 & 0x0f0f0f0f0f0f0f0f));
}

inline unsigned __byte_perm(unsigned low, unsigned high, unsigned selector) {
    const uint64_t bytes = uint64_t{high} << 32 | low;
    unsigned result = 0;
    for (unsigned i = 0; i < 4; ++i)
        result |= static_cast<unsigned>(bytes >> 8 * (selector >> 4 * i & 7) & 0xff) << 8 * i;
    return result;
}

inline int __popc(unsigned value) {
    return __builtin_popcount(value);
}
inline int __popcll(unsigned long long value) {
    return __builtin_popcountll(value);
}
inline int __ffs(int value) {
    return __builtin_ffs(value);
}
inline int __ffsll(long long value) {
    return __builtin_ffsll(value);
}
inline int __clz(int value) {
    return value == 0 ? 32 : __builtin_clz(static_cast<unsigned>(value));
}
inline int __clzll(long long value) {
    return value == 0 ? 64 : __builtin_clzll(static_cast<unsigned long long>(value));
}
inline unsigned __brev(unsigned value) {
    return static_cast<unsigned>(__brevll(value) >> 32);
}
inline int __mulhi(int a, int b) {
    return static_cast<int>(int64_t{a} * b >> 32);
}
inline unsigned __umulhi(unsigned a, unsigned b) {
    return static_cast<unsigned>(uint64_t{a} * b >> 32);
}
inline long long __mul64hi(long long a, long long b) {
    return static_cast<long long>(static_cast<__int128_t>(a) * b >> 64);
}
inline unsigned long long __umul64hi(unsigned long long a, unsigned long long b) {
    return static_cast<unsigned long long>(static_cast<__uint128_t>(a) * b >> 64);
}
inline unsigned __umul24(unsigned a, unsigned b) {
    return (a & 0xffffff) * (b & 0xffffff);
}
inline int __mul24(int a, int b) {
    return static_cast<int>(int64_t{((a & 0xffffff) ^ 0x800000) - 0x800000} *
                            (((b & 0xffffff) ^ 0x800000) - 0x800000));
}
inline int __hadd(int a, int b) {
    return static_cast<int>((int64_t{a} + b) >> 1);
}
inline int __rhadd(int a, int b) {
    return static_cast<int>((int64_t{a} + b + 1) >> 1);
}
inline unsigned __uhadd(unsigned a, unsigned b) {
    return static_cast<unsigned>((uint64_t{a} + b) >> 1);
}
inline unsigned __urhadd(unsigned a, unsigned b) {
    return static_cast<unsigned>((uint64_t{a} + b + 1) >> 1);
}
inline unsigned __sad(int a, int b, unsigned sum) {
    return sum + static_cast<unsigned>(llabs(int64_t{a} - b));
}
inline unsigned __usad(unsigned a, unsigned b, unsigned sum) {
    return sum + (a < b ? b - a : a - b);
}
inline unsigned __funnelshift_lc(unsigned low, unsigned high, unsigned shift) {
    return static_cast<unsigned>((uint64_t{high} << 32 | low) << (shift < 32 ? shift : 32) >> 32);
}
inline unsigned __funnelshift_rc(unsigned low, unsigned high, unsigned shift) {
    return static_cast<unsigned>((uint64_t{high} << 32 | low) >> (shift < 32 ? shift : 32));
}
inline unsigned __funnelshift_l(unsigned low, unsigned high, unsigned shift) {
    return __funnelshift_lc(low, high, shift & 31);
}
inline unsigned __funnelshift_r(unsigned low, unsigned high, unsigned shift) {
    return __funnelshift_rc(low, high, shift & 31);
}
inline unsigned umin(unsigned a, unsigned b) {
    return min(a, b);
}
inline unsigned umax(unsigned a, unsigned b) {
    return max(a, b);
}
inline long long llmin(long long a, long long b) {
    return min(a, b);
}
inline long long llmax(long long a, long long b) {
    return max(a, b);
}
inline unsigned long long ullmin(unsigned long long a, unsigned long long b) {
    return min(a, b);
}
inline unsigned long long ullmax(unsigned long long a, unsigned long long b) {
    return max(a, b);
}

// ---- Floating point ----

inline float __int_as_float(int value) {
    return softdpu::cuda::same_bits<float>(value);
}
inline float __uint_as_float(unsigned value) {
    return softdpu::cuda::same_bits<float>(value);
}
inline int __float_as_int(float value) {
    return softdpu::cuda::same_bits<int>(value);
}
inline unsigned __float_as_uint(float value) {
    return softdpu::cuda::same_bits<unsigned>(value);
}
inline double __longlong_as_double(long long value) {
    return softdpu::cuda::same_bits<double>(value);
}
inline long long __double_as_longlong(double value) {
    return softdpu::cuda::same_bits<long long>(value);
}
inline int __double2hiint(double value) {
    return static_cast<int>(__double_as_longlong(value) >> 32);
}
inline int __double2loint(double value) {
    return static_cast<int>(__double_as_longlong(value));
}
inline double __hiloint2double(int high, int low) {
    return softdpu::cuda::same_bits<double>(uint64_t{static_cast<unsigned>(high)} << 32 |
                                            static_cast<unsigned>(low));
}
inline float __fdividef(float a, float b) {
    return a / b;
}
inline float fdividef(float a, float b) {
    return a / b;
}
inline float __saturatef(float value) {
    return value > 0 ? value < 1 ? value : 1 : 0;
}
inline float __frsqrt_rn(float value) {
    return static_cast<float>(1 / sqrt(double{value}));
}

// The C library declares these names for its own use.
#define __expf expf
#define __exp10f exp10f
#define __logf logf
#define __log2f log2f
#define __log10f log10f
#define __powf powf
#define __sinf sinf
#define __cosf cosf
#define __tanf tanf
#define __sincosf sincosf

// Templates, so that they yield to a C library that has them.
template <class = void>
double rsqrt(double x) {
    return 1 / sqrt(x);
}
template <class = void>
float rsqrtf(float x) {
    return static_cast<float>(rsqrt(double{x}));
}
template <class = void>
double rcbrt(double x) {
    return 1 / cbrt(x);
}
template <class = void>
float rcbrtf(float x) {
    return static_cast<float>(rcbrt(double{x}));
}
template <class = void>
double sinpi(double x) {
    return sin(M_PI * remainder(x, 2.0));
}
template <class = void>
float sinpif(float x) {
    return static_cast<float>(sinpi(double{x}));
}
template <class = void>
double cospi(double x) {
    return cos(M_PI * remainder(x, 2.0));
}
template <class = void>
float cospif(float x) {
    return static_cast<float>(cospi(double{x}));
}
template <class = void>
double normcdf(double x) {
    return erfc(-x * M_SQRT1_2) / 2;
}
template <class = void>
float normcdff(float x) {
    return static_cast<float>(normcdf(double{x}));
}
template <class = void>
double rhypot(double x, double y) {
    return 1 / hypot(x, y);
}
template <class = void>
float rhypotf(float x, float y) {
    return static_cast<float>(rhypot(double{x}, double{y}));
}
template <class = void>
double norm3d(double x, double y, double z) {
    return hypot(hypot(x, y), z);
}
template <class = void>
float norm3df(float x, float y, float z) {
    return static_cast<float>(norm3d(double{x}, double{y}, double{z}));
}

// For __fadd: __fadd_rn, __fadd_rz, __fadd_ru and __fadd_rd. Templates, which cost nothing unless
// used.
#define SOFTDPU_CUDA_IN_MODE(name, mode, Result, parameters, operands, result)            \
    template <int rounding = mode>                                                        \
    Result name parameters {                                                              \
        typedef decltype(x) T;                                                            \
        return softdpu::cuda::Rounding<Result, rounding>::apply(                          \
            SOFTDPU_CUDA_SPREAD operands,                                                 \
            [](T a, T b, T c) { return (void)b, (void)c, static_cast<Result>(result); }); \
    }
#define SOFTDPU_CUDA_SPREAD(...) __VA_ARGS__
#define SOFTDPU_CUDA_ROUNDED(name, ...)                         \
    SOFTDPU_CUDA_IN_MODE(name##_rn, FE_TONEAREST, __VA_ARGS__)  \
    SOFTDPU_CUDA_IN_MODE(name##_rz, FE_TOWARDZERO, __VA_ARGS__) \
    SOFTDPU_CUDA_IN_MODE(name##_ru, FE_UPWARD, __VA_ARGS__)     \
    SOFTDPU_CUDA_IN_MODE(name##_rd, FE_DOWNWARD, __VA_ARGS__)

SOFTDPU_CUDA_ROUNDED(__fadd, float, (float x, float y), (x, y, y), a + b)
SOFTDPU_CUDA_ROUNDED(__fsub, float, (float x, float y), (x, y, y), a - b)
SOFTDPU_CUDA_ROUNDED(__fmul, float, (float x, float y), (x, y, y), (a * b))
SOFTDPU_CUDA_ROUNDED(__fdiv, float, (float x, float y), (x, y, y), a / b)
SOFTDPU_CUDA_ROUNDED(__dadd, double, (double x, double y), (x, y, y), a + b)
SOFTDPU_CUDA_ROUNDED(__dsub, double, (double x, double y), (x, y, y), a - b)
SOFTDPU_CUDA_ROUNDED(__dmul, double, (double x, double y), (x, y, y), (a * b))
SOFTDPU_CUDA_ROUNDED(__ddiv, double, (double x, double y), (x, y, y), a / b)
SOFTDPU_CUDA_ROUNDED(__frcp, float, (float x), (x, x, x), 1 / a)
SOFTDPU_CUDA_ROUNDED(__drcp, double, (double x), (x, x, x), 1 / a)
SOFTDPU_CUDA_ROUNDED(__fsqrt, float, (float x), (x, x, x), sqrtf(a))
SOFTDPU_CUDA_ROUNDED(__dsqrt, double, (double x), (x, x, x), sqrt(a))
SOFTDPU_CUDA_ROUNDED(__fmaf, float, (float x, float y, float z), (x, y, z), fmaf(a, b, c))
SOFTDPU_CUDA_ROUNDED(__fma, double, (double x, double y, double z), (x, y, z), fma(a, b, c))
SOFTDPU_CUDA_ROUNDED(__double2float, float, (double x), (x, x, x), a)
SOFTDPU_CUDA_ROUNDED(__int2float, float, (int x), (x, x, x), a)
SOFTDPU_CUDA_ROUNDED(__uint2float, float, (unsigned x), (x, x, x), a)
SOFTDPU_CUDA_ROUNDED(__ll2float, float, (long long x), (x, x, x), a)
SOFTDPU_CUDA_ROUNDED(__ull2float, float, (unsigned long long x), (x, x, x), a)
SOFTDPU_CUDA_ROUNDED(__ll2double, double, (long long x), (x, x, x), a)
SOFTDPU_CUDA_ROUNDED(__ull2double, double, (unsigned long long x), (x, x, x), a)
SOFTDPU_CUDA_ROUNDED(__int2double, double, (int x), (x, x, x), a)
SOFTDPU_CUDA_ROUNDED(__uint2double, double, (unsigned x), (x, x, x), a)

#define SOFTDPU_CUDA_TO_INTEGER(name, From, To)                         \
    inline To name##_rn(From value) {                                   \
        return softdpu::cuda::to_integer<To>(nearbyint(double(value))); \
    }                                                                   \
    inline To name##_rz(From value) {                                   \
        return softdpu::cuda::to_integer<To>(trunc(double(value)));     \
    }                                                                   \
    inline To name##_ru(From value) {                                   \
        return softdpu::cuda::to_integer<To>(ceil(double(value)));      \
    }                                                                   \
    inline To name##_rd(From value) {                                   \
        return softdpu::cuda::to_integer<To>(floor(double(value)));     \
    }

SOFTDPU_CUDA_TO_INTEGER(__float2int, float, int)
SOFTDPU_CUDA_TO_INTEGER(__float2uint, float, unsigned)
SOFTDPU_CUDA_TO_INTEGER(__float2ll, float, long long)
SOFTDPU_CUDA_TO_INTEGER(__float2ull, float, unsigned long long)
SOFTDPU_CUDA_TO_INTEGER(__double2int, double, int)
SOFTDPU_CUDA_TO_INTEGER(__double2uint, double, unsigned)
SOFTDPU_CUDA_TO_INTEGER(__double2ll, double, long long)
SOFTDPU_CUDA_TO_INTEGER(__double2ull, double, unsigned long long)

#endif
