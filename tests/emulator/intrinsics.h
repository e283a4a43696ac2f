/* CUDA's vector types and device functions, in plain C++. */
#ifndef TESTS_EMULATOR_INTRINSICS_H
#define TESTS_EMULATOR_INTRINSICS_H

#include <algorithm>
#include <cstdlib>
#include <type_traits>

// clang-format off
#define VECTOR_TYPES(name, T)                                                                                \
    struct alignas(2 * sizeof(T)) name##2 { T x, y; };                                                       \
    struct name##3 { T x, y, z; };                                                                           \
    struct alignas(4 * sizeof(T)) name##4 { T x, y, z, w; };                                                 \
    inline name##2 make_##name##2(T x, T y) { return {x, y}; }                                               \
    inline name##3 make_##name##3(T x, T y, T z) { return {x, y, z}; }                                       \
    inline name##4 make_##name##4(T x, T y, T z, T w) { return {x, y, z, w}; }
VECTOR_TYPES(uchar, unsigned char)
VECTOR_TYPES(short, short)
VECTOR_TYPES(ushort, unsigned short)
VECTOR_TYPES(int, int)
VECTOR_TYPES(uint, unsigned)
VECTOR_TYPES(float, float)

using std::abs;
template <typename A, typename B> std::common_type_t<A, B> min(A a, B b) { return std::min<std::common_type_t<A, B>>(a, b); }
template <typename A, typename B> std::common_type_t<A, B> max(A a, B b) { return std::max<std::common_type_t<A, B>>(a, b); }
template <typename T> T __ldg(const T *at) { return *at; }
template <typename T> T __ldcg(const T *at) { return *at; }

template <typename To, typename From> To same_bits(From from)
{
    To to = {};
    memcpy(&to, &from, std::min(sizeof to, sizeof from));
    return to;
}

/* Barriers, votes and shuffles; every lane that has not returned takes part. */
inline void __nanosleep(unsigned) { abort(); } /* blocks run in order, so whoever waits would wait for ever */
inline void __threadfence() {}
inline void __threadfence_block() {}
inline void __syncthreads() { emulator::meet_block(false); }
inline int __syncthreads_count(int vote) { return emulator::meet_block(vote); }
inline int __syncthreads_or(int vote) { return emulator::meet_block(vote) != 0; }
inline int __syncthreads_and(int vote) { return emulator::meet_block(!vote) == 0; }
inline void __syncwarp(unsigned = ~0u) { emulator::meet_warp(0); }

inline unsigned lanes_holding(uint64_t brought, uint64_t wanted)
{
    const emulator::Lanes &lanes = emulator::meet_warp(brought);
    unsigned found = 0;
    for (int i = 0; i < 32; i++)
        found |= (unsigned)(lanes.value[i] == wanted) << i;
    return found & lanes.present;
}
inline unsigned __ballot_sync(unsigned, int vote) { return lanes_holding(vote != 0, 1); }
inline int __any_sync(unsigned, int vote) { return lanes_holding(vote != 0, 1) != 0; }
inline int __all_sync(unsigned, int vote) { return lanes_holding(vote != 0, 0) == 0; }
inline unsigned __match_any_sync(unsigned, uint64_t value) { return lanes_holding(value, value); }

template <typename T> T __shfl_sync(unsigned, T value, int from, int width = 32)
{
    int source = (emulator::lane() & -width) | (from & (width - 1));
    return same_bits<T>(emulator::meet_warp(same_bits<uint64_t>(value)).value[source]);
}
template <typename T> T __shfl_up_sync(unsigned mask, T value, int by, int width = 32)
{
    int own = emulator::lane() % width;
    return __shfl_sync(mask, value, own >= by ? own - by : own, width);
}
template <typename T> T __shfl_down_sync(unsigned mask, T value, int by, int width = 32)
{
    int own = emulator::lane() % width;
    return __shfl_sync(mask, value, own + by < width ? own + by : own, width);
}
template <typename T> T __shfl_xor_sync(unsigned mask, T value, int bits, int width = 32)
{
    return __shfl_sync(mask, value, emulator::lane() ^ bits, width);
}

/* Fibres switch only at barriers, so plain updates are atomic. */
#define ATOMIC(name, result)                                                                                 \
    template <typename T> T name(T *at, std::common_type_t<T> value) { T old = *at; *at = (result); return old; }
ATOMIC(atomicAdd, old + value)
ATOMIC(atomicSub, old - value)
ATOMIC(atomicMin, std::min(old, value))
ATOMIC(atomicMax, std::max(old, value))
ATOMIC(atomicAnd, old & value)
ATOMIC(atomicOr, old | value)
ATOMIC(atomicXor, old ^ value)
ATOMIC(atomicExch, value)
template <typename T> T atomicCAS(T *at, std::common_type_t<T> expected, std::common_type_t<T> value)
{
    return atomicExch(at, *at == expected ? value : *at);
}

/* Bits and arithmetic. */
inline int __popc(unsigned x) { return __builtin_popcount(x); }
inline int __popcll(uint64_t x) { return __builtin_popcountll(x); }
inline int __clz(unsigned x) { return x ? __builtin_clz(x) : 32; }
inline int __clzll(uint64_t x) { return x ? __builtin_clzll(x) : 64; }
inline int __ffs(unsigned x) { return __builtin_ffs((int)x); }
inline int __ffsll(uint64_t x) { return __builtin_ffsll((long long)x); }
inline unsigned __umulhi(unsigned a, unsigned b) { return (uint64_t)a * b >> 32; }
inline unsigned __funnelshift_r(unsigned low, unsigned high, unsigned by) { return ((uint64_t)high << 32 | low) >> (by & 31); }
inline float rsqrtf(float x) { return 1 / sqrtf(x); }
inline unsigned __funnelshift_lc(unsigned low, unsigned high, unsigned by) { return ((uint64_t)high << 32 | low) << std::min(by, 32u) >> 32; }
inline unsigned __funnelshift_l(unsigned low, unsigned high, unsigned by) { return ((uint64_t)high << 32 | low) << (by & 31) >> 32; }
inline float __fmaf_rd(float a, float b, float c) /* where a double holds the exact result */
{
    double exact = (double)a * b + c;
    return (float)exact > exact ? nextafterf((float)exact, -INFINITY) : (float)exact;
}
inline unsigned __float_as_uint(float x) { return same_bits<unsigned>(x); }
inline int __float_as_int(float x) { return same_bits<int>(x); }
inline float __uint_as_float(unsigned x) { return same_bits<float>(x); }
inline float __int_as_float(int x) { return same_bits<float>(x); }
inline int __float2int_rn(float x) { return (int)lrintf(x); }
inline float __fmaf_rn(float a, float b, float c) { return fmaf(a, b, c); }

inline unsigned __brev(unsigned x)
{
    unsigned reversed = 0;
    for (int i = 0; i < 32; i++)
        reversed |= (x >> i & 1) << (31 - i);
    return reversed;
}

inline unsigned __byte_perm(unsigned low, unsigned high, unsigned selector)
{
    unsigned picked = 0;
    for (int i = 0; i < 4; i++)
        picked |= (unsigned)(((uint64_t)high << 32 | low) >> 8 * (selector >> 4 * i & 7) & 255) << 8 * i;
    return picked;
}

/* Packed lanes: `Lane` is the type of each byte or half word. */
template <typename Lane> long lane_of(unsigned word, int i) { return (Lane)(word >> 8 * sizeof(Lane) * i); }

template <typename A, typename B> unsigned dot_lanes(unsigned a, unsigned b, unsigned sum)
{
    for (int i = 0; i < 4 / (int)sizeof(A); i++)
        sum += lane_of<A>(a, i) * lane_of<B>(b, i);
    return sum;
}
inline unsigned __dp4a(unsigned a, unsigned b, unsigned sum) { return dot_lanes<uint8_t, uint8_t>(a, b, sum); }
inline int __dp4a(int a, int b, int sum) { return dot_lanes<int8_t, int8_t>(a, b, sum); }
inline unsigned __dp2a_lo(unsigned a, unsigned b, unsigned sum) { return dot_lanes<uint16_t, uint8_t>(a, b, sum); }
inline int __dp2a_lo(int a, int b, int sum) { return dot_lanes<int16_t, int8_t>(a, b, sum); }
template <typename T> T __dp2a_hi(T a, T b, T sum) { return __dp2a_lo(a, (T)(b >> 16), sum); }

#define LANEWISE(name, Lane, result)                                                                         \
    inline unsigned name(unsigned left, unsigned right)                                                      \
    {                                                                                                        \
        unsigned word = 0;                                                                                   \
        for (int i = 0; i < 4 / (int)sizeof(Lane); i++) {                                                    \
            long a = lane_of<Lane>(left, i), b = lane_of<Lane>(right, i);                                    \
            word |= (unsigned)(std::make_unsigned_t<Lane>)(result) << 8 * sizeof(Lane) * i;                  \
        }                                                                                                    \
        return word;                                                                                         \
    }
#define LANEWISE_FAMILY(count, U, S)                                                                         \
    LANEWISE(__vadd##count, U, a + b)                                                                        \
    LANEWISE(__vsub##count, U, a - b)                                                                        \
    LANEWISE(__vaddus##count, U, std::min<long>(a + b, (U)-1))                                               \
    LANEWISE(__vsubus##count, U, std::max(a - b, 0L))                                                        \
    LANEWISE(__vminu##count, U, std::min(a, b))                                                              \
    LANEWISE(__vmaxu##count, U, std::max(a, b))                                                              \
    LANEWISE(__vmins##count, S, std::min(a, b))                                                              \
    LANEWISE(__vmaxs##count, S, std::max(a, b))                                                              \
    LANEWISE(__vhaddu##count, U, (a + b) / 2)                                                                \
    LANEWISE(__vavgu##count, U, (a + b + 1) / 2)                                                             \
    LANEWISE(__vabsdiffu##count, U, std::abs(a - b))                                                         \
    LANEWISE(__vabsdiffs##count, S, std::abs(a - b))                                                         \
    LANEWISE(__vcmpeq##count, U, -(a == b))                                                                  \
    LANEWISE(__vcmpne##count, U, -(a != b))                                                                  \
    LANEWISE(__vcmpgtu##count, U, -(a > b))                                                                  \
    LANEWISE(__vcmpgeu##count, U, -(a >= b))                                                                 \
    LANEWISE(__vcmpltu##count, U, -(a < b))                                                                  \
    LANEWISE(__vcmpleu##count, U, -(a <= b))
LANEWISE_FAMILY(4, uint8_t, int8_t)
LANEWISE_FAMILY(2, uint16_t, int16_t)
inline unsigned __vsadu4(unsigned a, unsigned b) { return __dp4a(__vabsdiffu4(a, b), 0x01010101u, 0u); }
// clang-format on

#endif
