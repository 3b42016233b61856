// What nvcc declares for every CUDA source, and Clang does not.
#pragma once

#include <math.h>

#include <new>

// Cooperative groups have clusters only for nvcc, or for a compiler that says this.
#define _CG_CLUSTER_INTRINSICS_AVAILABLE

namespace __gpu_reduce {
template <typename T>
struct Same {
  typedef T Type;
};
/// The type of a sum, for two numbers. Nothing for any other types.
template <typename A, typename B, bool = __is_arithmetic(A) && __is_arithmetic(B)>
struct Sum {};
template <typename A, typename B>
struct Sum<A, B, true> : Same<decltype(A() + B())> {};
}  // namespace __gpu_reduce

// As templates, these give way to any of the user's own. Like fmin and fmax, they pass over a NaN.
template <typename A, typename B, typename T = typename __gpu_reduce::Sum<A, B>::Type>
__host__ T min(A a, B b) {
  return a != a || T(b) < T(a) ? T(b) : T(a);
}
template <typename A, typename B, typename T = typename __gpu_reduce::Sum<A, B>::Type>
__host__ T max(A a, B b) {
  return a != a || T(b) > T(a) ? T(b) : T(a);
}

// A hint to the caches changes no result.
#define __GPU_REDUCE_LOAD(name)                       \
  template <typename T>                               \
  __device__ __forceinline__ T name(const T* place) { \
    return *place;                                    \
  }
#define __GPU_REDUCE_STORE(name)                                                               \
  template <typename T>                                                                        \
  __device__ __forceinline__ void name(T* place, typename __gpu_reduce::Same<T>::Type value) { \
    *place = value;                                                                            \
  }
__GPU_REDUCE_LOAD(__ldca)
__GPU_REDUCE_LOAD(__ldlu)
__GPU_REDUCE_STORE(__stcg)
__GPU_REDUCE_STORE(__stcs)
__GPU_REDUCE_STORE(__stwb)
#undef __GPU_REDUCE_LOAD
#undef __GPU_REDUCE_STORE

#ifndef __CUDA_ARCH__
#include "stand_in_runtime.cuh"
#endif
