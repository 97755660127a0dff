// Half-precision numbers. Each operation is done in a wider type, and rounded to the nearest half.
#ifndef SOFTDPU_CUDA_FP16_H
#define SOFTDPU_CUDA_FP16_H

#ifdef __SOFTDPU_CUDA__
#pragma GCC system_header
#endif

#include "vector_types.h"

typedef struct __half_raw {
    unsigned short x;
} __half_raw;

#ifdef __cplusplus
#include "softdpu/math_functions.h"

struct __half {
    __half() = default;
    constexpr __half(__half_raw raw) : bits_(raw.x) {}
    template <class T, class = typename std::enable_if<std::is_arithmetic<T>::value>::type>
    __half(T value) : bits_(nearest(static_cast<double>(value))) {}

    operator __half_raw() const { return {bits_}; }
    operator float() const {
        const int exponent = bits_ >> 10 & 31, fraction = bits_ & 1023;
        float size = ldexpf(static_cast<float>(fraction + (exponent != 0 ? 1024 : 0)),
                            (exponent != 0 ? exponent : 1) - 25);
        if (exponent == 31) size = fraction == 0 ? INFINITY : NAN;
        return (bits_ & 0x8000) != 0 ? -size : size;
    }

private:
    static unsigned short nearest(double value) {
        if (isnan(value)) return 0x7fff;
        const int sign = signbit(value) ? 0x8000 : 0;
        const double size = fabs(value);
        if (size >= 65520) return static_cast<unsigned short>(sign | 0x7c00);
        const int exponent = size < 1.0 / 16384 ? -14 : ilogb(size);
        // The leading bit, and a carry out of the fraction, both add to the exponent.
        const int steps = static_cast<int>(nearbyint(ldexp(size, 10 - exponent)));
        return static_cast<unsigned short>(sign | (((exponent + 14) << 10) + steps));
    }

    unsigned short bits_;
};

struct __align__(4) __half2 {
    __half2() = default;
    __half2(__half low, __half high) : x(low), y(high) {}

    __half x, y;
};

typedef __half half;
typedef __half2 half2;

// ---- Conversions ----

inline __half __float2half(float value) {
    return value;
}
inline __half __float2half_rn(float value) {
    return value;
}
inline __half __double2half(double value) {
    return value;
}
inline __half __int2half_rn(int value) {
    return value;
}
inline __half __uint2half_rn(unsigned value) {
    return value;
}
inline float __half2float(__half value) {
    return value;
}
inline int __half2int_rn(__half value) {
    return softdpu::cuda::to_integer<int>(nearbyintf(value));
}
inline int __half2int_rz(__half value) {
    return softdpu::cuda::to_integer<int>(truncf(value));
}
inline unsigned short __half_as_ushort(__half value) {
    return __half_raw(value).x;
}
inline short __half_as_short(__half value) {
    return static_cast<short>(__half_as_ushort(value));
}
inline __half __ushort_as_half(unsigned short bits) {
    return __half_raw{bits};
}
inline __half __short_as_half(short bits) {
    return __ushort_as_half(static_cast<unsigned short>(bits));
}
inline __half2 make_half2(__half low, __half high) {
    return {low, high};
}
inline __half2 __halves2half2(__half low, __half high) {
    return {low, high};
}
inline __half2 __half2half2(__half both) {
    return {both, both};
}
inline __half2 __float2half2_rn(float both) {
    return {both, both};
}
inline __half2 __floats2half2_rn(float low, float high) {
    return {low, high};
}
inline __half2 __float22half2_rn(float2 pair) {
    return {pair.x, pair.y};
}
inline float2 __half22float2(__half2 pair) {
    return make_float2(pair.x, pair.y);
}
inline __half __low2half(__half2 pair) {
    return pair.x;
}
inline __half __high2half(__half2 pair) {
    return pair.y;
}
inline float __low2float(__half2 pair) {
    return pair.x;
}
inline float __high2float(__half2 pair) {
    return pair.y;
}
inline __half2 __lowhigh2highlow(__half2 pair) {
    return {pair.y, pair.x};
}

// ---- Arithmetic ----

#define SOFTDPU_HALF_ARITHMETIC(one, two, op)               \
    inline __half one(__half a, __half b) {                 \
        return float(a) op float(b);                        \
    }                                                       \
    inline __half2 two(__half2 a, __half2 b) {              \
        return {one(a.x, b.x), one(a.y, b.y)};              \
    }                                                       \
    inline __half operator op(__half a, __half b) {         \
        return one(a, b);                                   \
    }                                                       \
    inline __half2 operator op(__half2 a, __half2 b) {      \
        return two(a, b);                                   \
    }                                                       \
    inline __half& operator op##=(__half& a, __half b) {    \
        return a = one(a, b);                               \
    }                                                       \
    inline __half2& operator op##=(__half2& a, __half2 b) { \
        return a = two(a, b);                               \
    }
#define SOFTDPU_HALF_COMPARISON(name, op)         \
    inline bool name(__half a, __half b) {        \
        return float(a) op float(b);              \
    }                                             \
    inline bool operator op(__half a, __half b) { \
        return name(a, b);                        \
    }
#define SOFTDPU_HALF_FUNCTION(one, two, result) \
    inline __half one(__half value) {           \
        const double x = float(value);          \
        return result;                          \
    }                                           \
    inline __half2 two(__half2 pair) {          \
        return {one(pair.x), one(pair.y)};      \
    }

SOFTDPU_HALF_ARITHMETIC(__hadd, __hadd2, +)
SOFTDPU_HALF_ARITHMETIC(__hsub, __hsub2, -)
SOFTDPU_HALF_ARITHMETIC(__hmul, __hmul2, *)
SOFTDPU_HALF_ARITHMETIC(__hdiv, __h2div, /)
SOFTDPU_HALF_COMPARISON(__heq, ==)
SOFTDPU_HALF_COMPARISON(__hlt, <)
SOFTDPU_HALF_COMPARISON(__hle, <=)
SOFTDPU_HALF_COMPARISON(__hgt, >)
SOFTDPU_HALF_COMPARISON(__hge, >=)
SOFTDPU_HALF_FUNCTION(__hneg, __hneg2, -x)
SOFTDPU_HALF_FUNCTION(__habs, __habs2, fabs(x))
SOFTDPU_HALF_FUNCTION(hsqrt, h2sqrt, sqrt(x))
SOFTDPU_HALF_FUNCTION(hrsqrt, h2rsqrt, 1 / sqrt(x))
SOFTDPU_HALF_FUNCTION(hrcp, h2rcp, 1 / x)
SOFTDPU_HALF_FUNCTION(hexp, h2exp, exp(x))
SOFTDPU_HALF_FUNCTION(hexp2, h2exp2, exp2(x))
SOFTDPU_HALF_FUNCTION(hlog, h2log, log(x))
SOFTDPU_HALF_FUNCTION(hlog2, h2log2, log2(x))
SOFTDPU_HALF_FUNCTION(hsin, h2sin, sin(x))
SOFTDPU_HALF_FUNCTION(hcos, h2cos, cos(x))
SOFTDPU_HALF_FUNCTION(hfloor, h2floor, floor(x))
SOFTDPU_HALF_FUNCTION(hceil, h2ceil, ceil(x))
SOFTDPU_HALF_FUNCTION(htrunc, h2trunc, trunc(x))
SOFTDPU_HALF_FUNCTION(hrint, h2rint, rint(x))

inline bool __hisnan(__half value) {
    return isnan(float(value));
}
inline int __hisinf(__half value) {
    return isinf(float(value)) ? float(value) < 0 ? -1 : 1 : 0;
}
inline bool __hne(__half a, __half b) {
    return a < b || a > b;
}
inline bool operator!=(__half a, __half b) {
    return !(a == b);
}
inline __half operator-(__half value) {
    return __hneg(value);
}
inline __half2 operator-(__half2 value) {
    return __hneg2(value);
}
inline __half __hmin(__half a, __half b) {
    return fminf(a, b);
}
inline __half __hmax(__half a, __half b) {
    return fmaxf(a, b);
}
inline __half2 __hmin2(__half2 a, __half2 b) {
    return {__hmin(a.x, b.x), __hmin(a.y, b.y)};
}
inline __half2 __hmax2(__half2 a, __half2 b) {
    return {__hmax(a.x, b.x), __hmax(a.y, b.y)};
}
inline __half __hfma(__half a, __half b, __half c) {
    return double(float(a)) * float(b) + float(c);
}
inline __half2 __hfma2(__half2 a, __half2 b, __half2 c) {
    return {__hfma(a.x, b.x, c.x), __hfma(a.y, b.y, c.y)};
}
#endif

#endif
