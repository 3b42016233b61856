#pragma once

#include "checksum/kernels.h"

#define FIELD(x, pos, len) (((x) >> (pos)) & ((1u << (len)) - 1u))

namespace util {
template <typename T> __device__ inline T lesser(T a, T b) { return a < b ? a : b; }
template <typename T> __device__ inline T greater(T a, T b) { return a > b ? a : b; }
template <int N> __device__ inline u32 rotl(u32 x) { return (x << N) | (x >> (32 - N)); }
__device__ inline u32 magnitude(u32 x) { return (int)x < 0 ? 0u - x : x; }
}  // namespace util
